"""What `c4league` gives a program, beside `load_agent` and `solve`. None of it starts Ray."""

from pathlib import Path

from c4league.agents.player import Player, load_player
from c4league.arena.schemas import GameRecord, MatchReply
from c4league.coach import analysis
from c4league.coach.schemas import AnalysisReply
from c4league.game.public import Game, position_of
from c4league.league.schemas import Level, MemberReply
from c4league.league.store import League
from c4league.names.given import AgentLike, spec_of

__all__ = ["Game", "MatchResult", "Player", "analyse", "levels", "match", "members", "position"]


class MatchResult(MatchReply):
    records: list[GameRecord]


def position(moves: object = None, *, actions: object = None, board: object = None) -> Game:
    """The board and the status of a game, finished or not. With no argument, the empty board."""
    return Game.of(position_of(moves, actions, board))


def analyse(
    moves: object = None,
    agent: AgentLike = "best",
    *,
    actions: object = None,
    seed: int | None = None,
    opening: int = 0,
    league: str | Path | None = None,
    bundled: bool = True,
    names_only: bool = False,
) -> AnalysisReply:
    """Each move of a game, in one agent's judgement. With "perfect", its verdicts are proofs.

    The first `opening` moves are nobody's mistakes, as in a match's records.
    """
    game = position_of(moves, actions)
    if isinstance(agent, Player):
        return analysis.analyse(agent, game, seed, opening=opening)
    spec = spec_of(agent, League.existing(league, bundled), names_only=names_only)
    with load_player(spec) as player:
        return analysis.analyse(player, game, seed, opening=opening)


def members(league: str | Path | None = None, *, bundled: bool = True) -> list[MemberReply]:
    """Their cards and ratings, with `best` first."""
    from c4league.league.listing import list_members

    return list_members(League.existing(league, bundled)).members


def levels(league: str | Path | None = None, *, bundled: bool = True) -> list[Level]:
    """Opponents for people, the easiest first. `load_agent` takes a level's `agent`."""
    from c4league.names.resolving import list_levels

    return list_levels(League.existing(league, bundled)).levels


def match(
    a: AgentLike,
    b: AgentLike,
    games: int | None = None,
    *,
    seed: int = 0,
    sprt: tuple[float, float] | None = None,
    move_time: float | None = None,
    league: str | Path | None = None,
    bundled: bool = True,
    names_only: bool = False,
) -> MatchResult:
    """Play A against B as `c4league match` does, but in this process, and store nothing.

    A side may be a function. With one argument it takes a `Game` and returns a column, 1 to 7.
    With two it is a Kaggle bot, and returns an action, 0 to 6.
    """
    from c4league.arena.match import plan_match, play_match, records, summarise
    from c4league.arena.statistics import Sprt

    opened, test = League.existing(league, bundled), Sprt(*sprt) if sprt else None
    first, second = (spec_of(side, opened, move_time, names_only=names_only) for side in (a, b))
    played = play_match(plan_match(first, second, games, seed, test))
    return MatchResult(**dict(summarise(played, test)), records=list(records(played)))
