"""`games`."""

import itertools
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag
from c4league.commands.output import say
from c4league.commands.saving import require_output
from c4league.errors import BadRequest
from c4league.runtime.files import is_stream, write_atomically
from c4league.runtime.printable import as_json

Agents = Annotated[
    str,
    Parameter(help="Only the games of any of these. A bare id, or a pattern, takes any search."),
]


def games(
    *agents: Agents,
    out: Path,
    rules: RulesFlag = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Write the league's stored games as JSON Lines, as a match's --records does.

    Parameters
    ----------
    out
        The file to write.
    """
    from c4league.arena.schemas import GamesWritten
    from c4league.arena.stored_games import anyone, picking, stored_records
    from c4league.game.rules import rules_if_given
    from c4league.names.patterns import expanded

    league = options.open()
    names = expanded(agents, league, rules_if_given(rules), with_gone=True)
    pruned = {member.id: member.rules for member in league.pruned()}
    implied = next((pruned[name] for name in names if name in pruned), None)
    board = options.implied_rules(names, rules or implied)
    require_output(out, "--out", filter(Path.is_dir, league.entries()), [])
    found = stored_records(league, board, picking(names, league, board) if names else anyone)
    if (first := next(found, None)) is None:
        whose = f" of {', '.join(agents)}" if agents else ""
        raise BadRequest(f"the league has no stored games{whose} on {board}")
    counter = itertools.count()
    every = zip(itertools.chain([first], found), counter, strict=False)
    write_atomically(out, (record.as_line().encode() for record, _ in every))
    reply = GamesWritten(rules=board.name, games=next(counter), out=str(out))
    if is_stream(out):  # Not into a pipe that has just had the games themselves.
        print(f"Wrote {reply.games:,} games.", file=sys.stderr)
    elif json:
        print(as_json(reply))
    else:
        say(f"Wrote {reply.games:,} games on {board} to {out}, as JSON Lines.")
