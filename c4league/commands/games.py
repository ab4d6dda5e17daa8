"""`games`."""

import itertools
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag, Switch
from c4league.commands.output import say
from c4league.commands.saving import require_output
from c4league.errors import BadRequest
from c4league.runtime.files import absolute, is_stream, write_atomically
from c4league.runtime.printable import as_json

Agents = Annotated[
    str,
    Parameter(help="Only the games of any of these. A bare id, or a pattern, takes any search."),
]


def games(
    *agents: Agents,
    out: Path,
    people: Switch = False,
    state: Path | None = None,
    lost: Switch = False,
    rules: RulesFlag = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Write the league's stored games as JSON Lines, as a match's --records does.

    Parameters
    ----------
    out
        The file to write.
    people
        Write the games that people played on a service with --keep-games, in place of the league's.
    state
        That service's --state; runs/.matches by default.
    lost
        Only the games that those agents lost; with --people and no agent, all that people won.
    """
    from c4league.arena.people import DEFAULT_STATE, FILE, PERSON, PeoplesGames
    from c4league.arena.schemas import GameRecord, GamesWritten
    from c4league.arena.stored_games import anyone, picking, stored_records
    from c4league.game.rules import rules_if_given
    from c4league.league.matches import Side
    from c4league.names.patterns import expanded

    if state and not people:
        raise BadRequest("--state is where people's games are; add --people")
    if lost and not (agents or people):
        raise BadRequest("--lost needs an agent, or --people")
    league, folder = options.open(), absolute(state or DEFAULT_STATE)
    names = expanded(agents, league, rules_if_given(rules), with_gone=True)
    pruned = {member.id: member.rules for member in league.pruned()}
    implied = next((pruned[name] for name in names if name in pruned), None)
    board = options.implied_rules(names, rules or implied)
    require_output(out, "--out", [*filter(Path.is_dir, league.entries()), folder / FILE], [])
    picks = picking(names, league, board) if names else anyone

    def is_wanted(game: GameRecord) -> bool:
        seats = {"second_wins": game.first, "first_wins": game.second}
        players = (name for loss, name in seats.items() if not lost or game.status == loss)
        # A stored name has @ only if it is a member's.
        sides = (Side(name=name, fingerprint=name if "@" in name else None) for name in players)
        return any(side.name != PERSON and picks(side) for side in sides)

    games = PeoplesGames(folder).records(board) if people else stored_records(league, board, picks)
    found = filter(is_wanted, games) if people or lost else games
    if (first := next(found, None)) is None:
        whose = f" of {', '.join(agents)}" if agents else ""
        raise BadRequest(f"there are no {'such' if lost else 'stored'} games{whose} on {board}")
    counter = itertools.count()
    every = zip(itertools.chain([first], found), counter, strict=False)
    write_atomically(out, (record.as_line().encode() for record, _ in every))
    reply = GamesWritten(rules=board.name, games=next(counter), out=str(out))
    wrote = f"Wrote {reply.games:,} game{'s' * (reply.games > 1)} on {board}"
    if is_stream(out):  # Not into a pipe that has just had the games themselves.
        print(f"{wrote}.", file=sys.stderr)
    elif json:
        print(as_json(reply))
    else:
        say(f"{wrote} to {out}, as JSON Lines.")
