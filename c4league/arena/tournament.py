"""Everyone against everyone, and the standings that all stored games give them."""

import contextlib
import dataclasses
import itertools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from c4league.agents.kinds import AgentSpec, MemberSpec, RandomSpec
from c4league.arena.cycles import alpha_rank, find_cycles
from c4league.arena.ladder import already_played, settle_title, store_and_challenge
from c4league.arena.match import MatchPlan, Runner, plan_match, play_match, run_here
from c4league.arena.openings import Openings
from c4league.arena.schemas import Lead, Pairing, Standing, TournamentReply
from c4league.arena.statistics import PAIR_SCORES
from c4league.arena.threads import on_every_core
from c4league.bots.files import SandboxSpec
from c4league.bots.idle import MOST_PROCESSES
from c4league.bots.sandbox import require_sandbox
from c4league.errors import BadRequest, MemberUnloadable
from c4league.game.rules import Rules, one_set
from c4league.league.entrants import latest_of
from c4league.league.listing import interval, rating_fields
from c4league.league.matches import Match, Pair, distinct_counts, matches_between
from c4league.league.ratings import Group, fit_groups
from c4league.league.results import Results, stored_results
from c4league.league.store import League
from c4league.league.titles import best_id, record_move
from c4league.names.entrants import EntrantSpec

logger = logging.getLogger(__name__)


def everyone(league: League, rules: Rules, with_members: bool = True) -> list[AgentSpec]:
    """The members and each name's latest entrant, unless they are retired; and `random`."""
    members = map(MemberSpec, league.members(rules) if with_members else [])
    return [*members, *map(EntrantSpec.of, latest_of(league.entrants(rules))), RandomSpec(rules)]


class _Fixture(NamedTuple):
    plan: MatchPlan
    stored: list[Pair] | None  # Its start; or None if all of it is stored, to save memory.


class Tournament:
    def __init__(
        self,
        league: League,
        rules: Rules,
        agents: Sequence[AgentSpec],
        games: int | None = None,
        seed: int = 0,
        openings: Openings | None = None,
    ) -> None:
        """Each bot is tried here, and one that doesn't load is left out."""
        one_set({"the tournament": rules} | {agent.name: agent.rules for agent in agents})
        named: dict[str, AgentSpec] = {}
        for agent in agents:
            if named.setdefault(agent.name, agent) != agent:
                raise BadRequest(f"two different agents are both named {agent.name}")
        self.league, self.rules, self._openings = league, rules, openings
        self.new_best: str | None = None  # Set by `play`, even if that is cut short.
        self._left_out, self.empty_board = _try_bots(list(named.values()), openings is None)
        self.agents = [named[name] for name in sorted(named.keys() - self._left_out.keys())]
        if len(self.agents) < 2:
            causes = "".join(f"; {cause}" for cause in list(self._left_out.values())[:3])
            raise BadRequest(f"a tournament needs two or more different agents{causes}")
        for name, cause in self._left_out.items():
            logger.warning("%s is left out: %s", name, cause)
        self._fixtures = []
        for a, b in _in_rounds(self.agents):
            stored = already_played(league, plan := plan_match(a, b, games, seed, None, openings))
            self._fixtures.append(_Fixture(plan, stored if plan.games > 2 * len(stored) else None))

    @property
    def remaining(self) -> list[MatchPlan]:
        """The work still to do: each plan has only the number of games not yet stored."""
        return [
            dataclasses.replace(plan, games=plan.games - 2 * len(stored))
            for plan, stored in self._fixtures
            if stored is not None
        ]

    def play(
        self,
        runner: Runner = run_here,
        advance: Callable[[int], None] = lambda _: None,
        saving: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext,
        note: Callable[[Match], None] | None = None,
    ) -> TournamentReply:
        """Each match is stored as it ends, so one that is cut short loses only those in play.

        Each write happens inside `saving`. If that swallows a failure, the games still count here.
        `note` is told of each match, a stored one too.
        """
        fresh: Results = {}
        lock, forfeits, new_games = threading.Lock(), _Forfeits(), list[int]()

        def play(fixture: _Fixture) -> None:
            plan, stored = fixture
            if stored is None and not (note or plan.has_bot):
                return
            played = already_played(self.league, plan) if stored is None else stored
            match = play_match(plan, runner=runner, played=played, advance=advance)
            if len(match.pairs) > len(played):
                new_games.append(2 * (len(match.pairs) - len(played)))
                fresh[plan.a.name, plan.b.name] = self._counts_with_stored(plan, match)
                with saving():
                    store_and_challenge(self.league, plan, match)
            with lock:
                forfeits.add(match, len(played))
                if note:
                    note(match)

        before = best_id(self.league, self.rules)
        try:
            # Apart, since our own agents' games may fill every core, and leave bots short of time.
            on_every_core(play, [each for each in self._fixtures if each.plan.has_bot], _own_bots)
            for fixture in self._fixtures:
                if not fixture.plan.has_bot:
                    play(fixture)
        finally:
            with saving():
                settle_title(
                    self.league, [a.member for a in self.agents if a.member and a.in_league]
                )
                self.new_best = record_move(self.league, self.rules, before)
        forfeits.warn_of_stored()
        names = [agent.name for agent in self.agents]
        reply = standings(self.rules, self._stored_results() | fresh, names, sum(new_games))
        reply.forfeits, reply.new_best = dict(sorted(forfeits.counts.items())), self.new_best
        reply.left_out, reply.empty_board = self._left_out, self.empty_board
        return reply

    def _stored_results(self) -> Results:
        """None count with a file's openings, and no bot's that had another clock."""
        if isinstance(self._openings, tuple):
            return {}
        # An outside folder may share its id with a member, whose stored games are not its own.
        outsiders = {agent.name for agent in self.agents if not agent.storable}
        clock = next((plan.clock for plan, _ in self._fixtures if plan.clock), None)
        stored = stored_results(self.league, self.rules, clock=clock).items()
        return {names: each for names, each in stored if outsiders.isdisjoint(names)}

    def _counts_with_stored(self, plan: MatchPlan, match: Match) -> list[int]:
        sides = plan.a.side, plan.b.side
        earlier = matches_between(self.league, self.rules, *sides) if plan.storable else []
        return distinct_counts([match, *(each for each in earlier if each.clock == plan.clock)])


class _Forfeits:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._stored: dict[str, str] = {}  # A message of each bot's.
        self._fresh: set[str] = set()

    def add(self, match: Match, stored_pairs: int) -> None:
        for number, pair in enumerate(match.pairs):
            for fault, points in zip(pair.faults, pair[2:4], strict=True):
                if fault:
                    self.counts[name := (match.b if points else match.a).name] += 1
                    if number < stored_pairs:
                        self._stored.setdefault(name, fault.message)
                    else:
                        self._fresh.add(name)

    def warn_of_stored(self) -> None:
        """A fresh one was shown as it happened."""
        for name in sorted(self._stored.keys() - self._fresh):
            logger.warning("a forfeit: %s", self._stored[name])


def _in_rounds(agents: list[AgentSpec]) -> list[tuple[AgentSpec, AgentSpec]]:
    """In a round nobody plays twice, so a bot seldom needs a second process.

    A large field meets block by block, so that the processes of two blocks can all be kept.
    """
    size = MOST_PROCESSES // 2 - 2
    places = list(itertools.combinations(range(len(agents)), 2))
    places.sort(key=lambda pair: (pair[0] // size, pair[1] // size, sum(pair) % size))
    return [(agents[a], agents[b]) for a, b in places]


def _try_bots(agents: list[AgentSpec], for_memory: bool) -> tuple[dict[str, str], list[str]]:
    """Why each can't play that can't, and which need the empty board."""
    causes, empty_board = {}, []

    def attempt(bot: AgentSpec) -> None:
        try:
            bot.require_ready()
        except (BadRequest, MemberUnloadable) as error:
            causes[bot.name] = error.message
        else:
            empty_board.extend([bot.name] if for_memory and bot.needs_empty_board else [])

    if any(isinstance(agent, SandboxSpec) for agent in agents):
        require_sandbox()
    on_every_core(attempt, [agent for agent in agents if agent.asked_alone])
    return dict(sorted(causes.items())), sorted(empty_board)


def _own_bots(fixture: _Fixture) -> list[str]:
    """They play one match at a time: a file's copies share its folder, an address's its server."""
    sides = fixture.plan.a, fixture.plan.b
    return [s.name for s in sides if s.asked_alone and not isinstance(s, SandboxSpec)]


def standings(
    rules: Rules, results: Results, names: Sequence[str], games_played: int = 0
) -> TournamentReply:
    """The named agents' places, by a fit over all the results."""
    fits = fit_groups(results)
    ratings = {name: each for fit in fits for name, each in fit.ratings().items()}
    order = sorted(names, key=lambda name: (ratings[name].group, -ratings[name].elo))
    entered = set(names)
    counts = {key: each for key, each in results.items() if entered.issuperset(key)}
    masses = alpha_rank(order, counts)
    groups = itertools.groupby(order, key=lambda name: ratings[name].group)
    return TournamentReply(
        rules=rules.name,
        ratings=[
            Standing(
                agent=name,
                **rating_fields(ratings[name]),
                games=ratings[name].games,
                group=ratings[name].group,
                alpha_rank=masses.get(name),
            )
            for name in order
        ],
        pairings=pairings_of(counts),
        lead=_lead(fits, *order[:2]),
        cycles=find_cycles(counts),
        unconnected=[list(members) for group, members in groups if group],
        games_played=games_played,
    )


def pairings_of(results: Results) -> list[Pairing]:
    return [
        Pairing(a=a, b=b, games=2 * sum(counts), score=float(PAIR_SCORES @ counts) / sum(counts))
        for (a, b), counts in sorted(results.items())
    ]


def _lead(fits: list[Group], leader: str, second: str) -> Lead | None:
    for fit in fits:
        if {leader, second} <= set(fit.names):
            lead = fit.ratings(second, [leader])[leader]
            return Lead(agent=leader, over=second, **rating_fields(lead))
    return None


def lead_size(lead: Lead) -> str:
    ends = interval(lead.elo_low, lead.elo_high, lead.elo_bound)
    return f"{ends} Elo" if lead.elo_bound else f"{round(lead.elo)} Elo (95%: {ends})"


def lead_in_words(lead: Lead) -> str:
    if lead.elo_bound in ("upper", "neither"):
        return f"The games don't tell {lead.agent} from {lead.over}."
    verdict = "clear" if lead.elo_low > 0 else "not clear"
    return f"{lead.agent} leads {lead.over} by {lead_size(lead)}, which is {verdict}."
