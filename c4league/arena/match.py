"""A match between two agents: what to play, playing it, and what it showed."""

import contextlib
import itertools
import math
import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from c4league import limits
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import load_player
from c4league.arena.games import play_pairs
from c4league.arena.openings import Openings, Start, starts
from c4league.arena.schemas import Forfeits, GameRecord, MatchReply, SprtReply, Tally
from c4league.arena.statistics import PAIR_SCORES, Sprt, estimate_elo
from c4league.errors import AgentFailed, BadRequest
from c4league.game.position import Status
from c4league.game.rules import Rules, one_set
from c4league.league.contents import warn_once
from c4league.league.matches import Clock, Evidence, Match, Pair, pair_counts
from c4league.runtime.printable import printable

DEFAULT_GAMES = 200
SIMULATIONS_A_BATCH = 300_000  # A few seconds, which is how often progress moves.
LARGEST_BATCH = 500
_STATUS_BY_FIRST_PLAYERS_POINTS: tuple[Status, ...] = ("second_wins", "draw", "first_wins")
PAIRS_TO_MAKE_A_MOVE = 10  # An address that has made no move by then isn't asked any more.
PAIRS_FOR_A_NEW_ONE = 20  # A sequential test whose games repeat more than this gives up.


@dataclass(frozen=True)
class MatchPlan:
    a: AgentSpec
    b: AgentSpec
    games: int  # Even. With a sequential test, the most to play.
    seed: int = 0
    sprt: Sprt | None = None
    openings: Openings = "random"

    @property
    def rules(self) -> Rules:
        return self.a.rules

    @property
    def has_bot(self) -> bool:
        """Then it is played here, a game at a time. From many places, a bot would lose on time."""
        return self.a.asked_alone or self.b.asked_alone

    @property
    def storable(self) -> bool:
        """Random openings would wrong a bot that needs the empty board."""
        both = self.a.storable and self.b.storable
        return both and self.openings in ("none", usual_openings(self.a, self.b))

    @property
    def clock(self) -> Clock | None:
        bots = (side for side in (self.a, self.b) if side.asked_alone)
        return next((Clock(bot.move_time, bot.spare_time) for bot in bots), None)

    def starts(self) -> Iterator[Start]:
        return starts(self.rules, self.seed, self.openings)

    @property
    def simulations(self) -> int:
        """At most."""
        return self.games * _simulations_a_game(self.a, self.b)


# Plays batches of a plan's openings, and yields each batch's pairs in order.
Runner: TypeAlias = Callable[
    [MatchPlan, Iterable[Sequence[Start]]], Generator[list[Pair], None, None]
]


def plan_match(
    a: AgentSpec,
    b: AgentSpec,
    games: int | None = None,
    seed: int = 0,
    sprt: Sprt | None = None,
    openings: Openings | None = None,
) -> MatchPlan:
    """Checks the limits, and rounds an odd number of games up.

    Of a file with more openings than it needs, it takes a sample.
    """
    rules = one_set({a.name: a.rules, f"its opponent, {b.name},": b.rules})
    if games is None:
        affordable = limits.SIMULATIONS_A_MATCH // max(1, _simulations_a_game(a, b)) // 2 * 2
        games = min(limits.GAMES, affordable) if sprt else DEFAULT_GAMES
        games = min(games, 2 * len(openings)) if isinstance(openings, tuple) and not sprt else games
    if games < 1:
        raise BadRequest(f"games must be 1 or more, not {games}", "games")
    limits.require_within(games, limits.GAMES, "games", "games")
    plan = MatchPlan(a, b, games + games % 2, seed, sprt)
    unit = f"simulations, at {_moves_a_side(rules)} moves a side,"
    limits.require_within(plan.simulations, limits.SIMULATIONS_A_MATCH, unit, "games")
    if isinstance(openings, tuple) and len(openings) > plan.games // 2:
        openings = tuple(random.Random(seed).sample(openings, plan.games // 2))
    return replace(plan, openings=openings or usual_openings(a, b))


def usual_openings(a: AgentSpec, b: AgentSpec) -> Openings:
    return "none" if a.needs_empty_board or b.needs_empty_board else "random"


def run_here(
    plan: MatchPlan, batches: Iterable[Sequence[Start]]
) -> Generator[list[Pair], None, None]:
    with load_player(plan.a) as a, load_player(plan.b) as b:
        for batch in batches:
            positions, repeats = zip(*batch, strict=True)
            yield play_pairs(a, b, positions, plan.seed, repeats)


def play_match(
    plan: MatchPlan,
    *,
    runner: Runner = run_here,
    played: Sequence[Pair] = (),
    advance: Callable[[int], None] = lambda _: None,
    seconds: float | None = None,
) -> Match:
    """`played` is the start of this same match, which isn't played again.

    `advance` is told how many new games are done. A sequential test ends the match at the pair
    that decides it, whatever else that pair's batch holds; so does the pair that passes `seconds`.
    """
    pairs: list[Pair] = []
    evidence, ran_out = Evidence(plan.openings != "random"), False
    ends = time.monotonic() + (seconds or math.inf)
    with contextlib.closing(runner(plan, _batches(plan, len(played)))) as results:
        wanted = itertools.chain(played, itertools.chain.from_iterable(results))
        for pair in itertools.islice(wanted, plan.games // 2):
            pairs.append(pair)
            evidence.add(pair)
            advance(2 if len(pairs) > len(played) else 0)
            repeats = len(pairs) > PAIRS_FOR_A_NEW_ONE * evidence.pairs
            if plan.sprt and (repeats or plan.sprt.verdict(evidence.counts) != "undecided"):
                break
            if time.monotonic() > ends:
                break
            if len(pairs) == PAIRS_TO_MAKE_A_MOVE:
                _require_moves(plan, pairs)
        else:
            ran_out = 2 * len(pairs) < plan.games
    if ran_out:
        warn_once(f"the board {plan.rules} has run out of openings, so a match has fewer games")
    _require_moves(plan, pairs)
    a, b = plan.a.side, plan.b.side
    if a.name == b.name:  # Two folders may hold different members with one id.
        a, b = (
            s.side.model_copy(update={"name": printable(s.reference)}) for s in (plan.a, plan.b)
        )
    return Match(
        rules=plan.rules,
        a=a,
        b=b,
        seed=plan.seed,
        openings="file" if isinstance(plan.openings, tuple) else plan.openings,
        from_file=plan.openings if isinstance(plan.openings, tuple) else (),
        clock=plan.clock,
        pairs=pairs,
        out_of_openings=ran_out,
    )


def summarise(match: Match, sprt: Sprt | None = None) -> MatchReply:
    counts = pair_counts(match.pairs)
    shown = Evidence(match.openings != "random", match.pairs).counts
    estimate = estimate_elo(shown)
    as_first = [pair.points_first for pair in match.pairs]
    as_second = [pair.points_second for pair in match.pairs]
    return MatchReply(
        rules=match.rules.name,
        a=match.a.name,
        b=match.b.name,
        seed=match.seed,
        openings=match.openings,
        games=2 * len(match.pairs),
        out_of_openings=match.out_of_openings,
        **_tally(as_first + as_second).model_dump(),
        as_first=_tally(as_first),
        as_second=_tally(as_second),
        pairs=counts,
        distinct_games=len({game for pair in match.pairs for game in pair[:2]}),
        forfeits=forfeits(match),
        score=float(PAIR_SCORES @ counts) / len(match.pairs),
        elo=estimate.elo,
        elo_low=estimate.low,
        elo_high=estimate.high,
        bound=estimate.bound,
        sprt=_sprt_reply(sprt, shown) if sprt else None,
    )


def records(match: Match) -> Iterator[GameRecord]:
    kind = match.from_file if match.openings == "file" else match.openings
    for pair, (opening, _) in zip(match.pairs, starts(match.rules, match.seed, kind), strict=False):
        for first, second, seat in ((match.a, match.b, pair), (match.b, match.a, pair.for_b())):
            status = _STATUS_BY_FIRST_PLAYERS_POINTS[seat.points_first]
            moves = seat.moves_a_first
            cause, message, traceback = seat.faults[0] or ("", "", "")
            yield GameRecord(
                rules=match.rules.name,
                first=first.name,
                second=second.name,
                moves=moves,
                status=status,
                forfeit=cause or None,
                forfeit_message=message or None,
                forfeit_traceback=traceback or None,
                opening=opening.ply if moves.startswith(opening.moves or "") else None,
            )


def records_as_lines(match: Match) -> str:
    return "".join(game.as_line() for game in records(match))


def _require_moves(plan: MatchPlan, pairs: Sequence[Pair]) -> None:
    """An address that forfeits without ever moving is set up wrongly, which is not a weakness.

    A file needs no such rule, since it was loaded before the first game.
    """
    for agent, seen in ((plan.a, pairs), (plan.b, [pair.for_b() for pair in pairs])):
        if agent.address is None:
            continue
        moved, message = False, None
        for (opening, _), pair in zip(plan.starts(), seen, strict=False):
            for seat, (moves, fault) in enumerate(zip(pair[:2], pair.faults, strict=True)):
                moved |= any(ply % 2 == seat for ply in range(opening.ply, len(moves)))
                if fault and len(moves) % 2 == seat:
                    message = message or fault.message
        if message and not moved:
            raise AgentFailed(f"there is no result, as {agent.name} never made a move: {message}")


def _simulations_a_game(a: AgentSpec, b: AgentSpec) -> int:
    return _moves_a_side(a.rules) * (a.simulations + b.simulations)


def _moves_a_side(rules: Rules) -> int:
    return (rules.cells + 1) // 2


def _batches(plan: MatchPlan, skip: int) -> Iterator[list[Start]]:
    size = SIMULATIONS_A_BATCH // max(1, 2 * _simulations_a_game(plan.a, plan.b))
    size = max(1, min(size, 32 if plan.sprt else LARGEST_BATCH))
    size = 1 if plan.has_bot else size
    remaining = itertools.islice(plan.starts(), skip, plan.games // 2)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def _sprt_reply(sprt: Sprt, counts: list[float]) -> SprtReply:
    return SprtReply(
        elo0=sprt.elo0,
        elo1=sprt.elo1,
        llr=sprt.log_likelihood_ratio(counts),
        lower_bound=-sprt.threshold,
        upper_bound=sprt.threshold,
        verdict=sprt.verdict(counts),
    )


def forfeits(match: Match) -> Forfeits:
    lost_by_a = [
        points == 0
        for pair in match.pairs
        for fault, points in zip(pair.faults, pair[2:4], strict=True)
        if fault
    ]
    return Forfeits(a=lost_by_a.count(True), b=lost_by_a.count(False))


def _tally(points: list[int]) -> Tally:
    return Tally(wins=points.count(2), draws=points.count(1), losses=points.count(0))
