"""What `c4league` gives a program. None of it starts Ray."""

from contextlib import nullcontext
from pathlib import Path

from c4league.agents.player import Player, load_player
from c4league.arena.schemas import GameRecord, MatchReply
from c4league.coach import analysis
from c4league.coach.estimates import best_of
from c4league.coach.schemas import AnalysisReply
from c4league.errors import BadRequest
from c4league.game.public import Game, position_of, rules_in
from c4league.game.rules import USUAL, Rules, rules_if_given
from c4league.league.schemas import Level, MemberReply
from c4league.league.store import League
from c4league.names.given import AgentLike, rules_of, spec_of
from c4league.names.resolving import list_levels
from c4league.solver.schemas import SolveReply
from c4league.solver.verdicts import solve_position


class MatchResult(MatchReply):
    records: list[GameRecord]


def load_agent(
    agent: AgentLike = "best",
    league: str | Path | None = None,
    *,
    rules: Rules | str | None = None,
    bundled: bool = True,
    names_only: bool = False,
    move_time: float | None = None,
    spare_time: float | None = None,
) -> Player:
    """An agent such as "best@200", "negamax-4", an entrant, a member's folder or "bot.py".

    `rules` is a board such as "8x7" or "9x6x5": by default a named member's own, or else 7x6.
    `league` is a folder of members (./checkpoints by default), which adds to the bundled ones.
    Set `names_only` if `agent` is somebody else's text: it then can't be a path or an address.
    `move_time` is the seconds that a bot may take for a move, 10 by default, and `spare_time`
    those that each of its games has for longer moves, 60 by default.
    """
    opened, wanted = League.existing(league, bundled), rules_if_given(rules)
    return load_player(spec_of(agent, opened, wanted, move_time, spare_time, names_only=names_only))


def solve(
    moves: object = None,
    *,
    actions: object = None,
    board: object = None,
    rules: Rules | str | None = None,
    columns: bool = True,
    scores: bool = False,
    book: bool = True,
    seconds: float | None = None,
) -> SolveReply:
    """Perfect play: the outcome of a position and of each column, and a line of best play.

    `scores` adds the exact scores. With `seconds`, what isn't proven in that time is None.
    Give it on a large board, where a proof may never end.
    """
    if seconds is not None and not seconds > 0:
        raise BadRequest(f"seconds must be above 0, not {seconds}", "seconds")
    game = position_of(rules_if_given(rules), moves, actions, board)
    return solve_position(game, columns=columns, scores=scores, book=book, seconds=seconds)


def position(
    moves: object = None,
    *,
    actions: object = None,
    board: object = None,
    rules: Rules | str | None = None,
) -> Game:
    """The board and the status of a game, finished or not. With no argument, the empty board."""
    return Game.of(position_of(rules_if_given(rules), moves, actions, board))


def analyse(
    moves: object = None,
    agent: AgentLike = "best",
    *,
    actions: object = None,
    rules: Rules | str | None = None,
    seed: int | None = None,
    opening: int = 0,
    seconds: float | None = None,
    league: str | Path | None = None,
    bundled: bool = True,
    names_only: bool = False,
) -> AnalysisReply:
    """Each move of a game, in one agent's judgement. With "perfect", its verdicts are proofs.

    The first `opening` moves are nobody's mistakes, as in a match's records.
    On a large board, what "perfect" can't prove in `seconds` is marked as an estimate.
    """
    opened = League.existing(league, bundled)
    wanted = rules_if_given(rules) or rules_in(moves)
    wanted = rules_of([agent], opened, wanted, names_only=names_only)
    game, estimator = position_of(wanted, moves, actions), best_of(opened, wanted)
    spec = spec_of(agent, opened, wanted, names_only=names_only)
    with nullcontext(agent) if isinstance(agent, Player) else load_player(spec) as player:
        return analysis.analyse(
            player, game, seed, opening=opening, estimator=estimator, seconds=seconds
        )


def members(
    league: str | Path | None = None,
    *,
    rules: Rules | str | None = None,
    bundled: bool = True,
    latest: bool = False,
) -> list[MemberReply]:
    """The cards and ratings of those for these rules, with `best` first, and of the entrants.

    `latest` leaves out entrants' older versions.
    """
    from c4league.league.listing import list_members

    opened, wanted = League.existing(league, bundled), rules_if_given(rules) or USUAL
    return list_members(opened, wanted, latest=latest).members


def levels(
    league: str | Path | None = None, *, rules: Rules | str | None = None, bundled: bool = True
) -> list[Level]:
    """Opponents for people, the easiest first. `load_agent` takes a level's `agent`."""
    return list_levels(League.existing(league, bundled), rules_if_given(rules) or USUAL).levels


def match(
    a: AgentLike,
    b: AgentLike,
    games: int | None = None,
    *,
    rules: Rules | str | None = None,
    seed: int = 0,
    sprt: tuple[float, float] | None = None,
    openings: str | Path | None = None,
    move_time: float | None = None,
    spare_time: float | None = None,
    league: str | Path | None = None,
    bundled: bool = True,
    names_only: bool = False,
) -> MatchResult:
    """Play A against B as `c4league match` does, but in this process, and store nothing.

    A side may be a function. With one argument it takes a `Game` and returns a column, from 1.
    With two it is a Kaggle bot, and returns an action, from 0.
    `openings` is "random", "none" or a file of positions or games.
    """
    from c4league.accuracy.starts import read_openings
    from c4league.arena.match import plan_match, play_match, records, summarise
    from c4league.arena.statistics import Sprt

    opened, test = League.existing(league, bundled), Sprt(*sprt) if sprt else None
    wanted = rules_of([a, b], opened, rules_if_given(rules), names_only=names_only)
    first, second = (
        spec_of(side, opened, wanted, move_time, spare_time, names_only=names_only)
        for side in (a, b)
    )
    starts = read_openings(openings, wanted)
    for side in (first, second):
        side.require_ready()
    played = play_match(plan_match(first, second, games, seed, test, starts))
    return MatchResult(**dict(summarise(played, test)), records=list(records(played)))
