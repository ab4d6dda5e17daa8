"""Everyone against everyone, and the standings that all stored games give them."""

import contextlib
import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from c4league.agents.kinds import AgentSpec, MemberSpec, RandomSpec
from c4league.arena.cycles import alpha_rank, find_cycles
from c4league.arena.ladder import already_played, settle_title, store_and_challenge
from c4league.arena.match import MatchPlan, Runner, forfeits, plan_match, play_match, run_here
from c4league.arena.schemas import Lead, Pairing, Standing, TournamentReply
from c4league.arena.statistics import PAIR_SCORES
from c4league.errors import BadRequest
from c4league.game.rules import Rules, one_set
from c4league.league.listing import interval, rating_fields
from c4league.league.matches import Match, matches_between, pair_counts
from c4league.league.ratings import Group, fit_groups
from c4league.league.results import Results, stored_results
from c4league.league.store import League
from c4league.league.titles import best_id, record_move


class Tournament:
    def __init__(
        self,
        league: League,
        rules: Rules,
        agents: Sequence[AgentSpec],
        games: int | None = None,
        seed: int = 0,
    ) -> None:
        """With no agents: every member for these rules that isn't retired, and `random`."""
        agents = agents or [*map(MemberSpec, league.members(rules)), RandomSpec(rules)]
        one_set({"the tournament": rules} | {agent.name: agent.rules for agent in agents})
        entrants: dict[str, AgentSpec] = {}
        for agent in agents:
            if entrants.setdefault(agent.name, agent) != agent:
                raise BadRequest(f"two different agents are both named {agent.name}")
        if len(entrants) < 2:
            raise BadRequest("a tournament needs two or more different agents")
        self.league, self.rules = league, rules
        self.new_best: str | None = None  # Set by `play`, even if that is cut short.
        self.agents = [entrants[name] for name in sorted(entrants)]
        plans = (plan_match(a, b, games, seed) for a, b in itertools.combinations(self.agents, 2))
        fixtures = ((plan, already_played(league, plan)) for plan in plans)
        self._unfinished = [(plan, done) for plan, done in fixtures if plan.games > 2 * len(done)]

    @property
    def remaining(self) -> list[MatchPlan]:
        """The work still to do: each plan has only the number of games not yet stored."""
        return [
            dataclasses.replace(plan, games=plan.games - 2 * len(played))
            for plan, played in self._unfinished
        ]

    def play(
        self,
        runner: Runner = run_here,
        advance: Callable[[int], None] = lambda _: None,
        saving: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext,
    ) -> TournamentReply:
        """Each match is stored as it ends, so a tournament that is cut short loses only one.

        Each write happens inside `saving`. If that swallows a failure, the games still count here.
        """
        fresh: Results = {}
        forfeited, new_games = Counter[str](), 0
        before = best_id(self.league, self.rules)
        try:
            for plan, played in self._unfinished:
                match = play_match(plan, runner=runner, played=played, advance=advance)
                new_games += 2 * (len(match.pairs) - len(played))
                fresh[plan.a.name, plan.b.name] = self._counts_with_stored(plan, match)
                with saving():
                    store_and_challenge(self.league, plan, match)
                lost = forfeits(match)
                forfeited += Counter({plan.a.name: lost.a, plan.b.name: lost.b})
        finally:
            with saving():
                settle_title(
                    self.league, [a.member for a in self.agents if a.member and a.in_league]
                )
                self.new_best = record_move(self.league, self.rules, before)

        # An outside folder may share its id with a member, whose stored games are not its own.
        outsiders = {agent.name for agent in self.agents if not agent.storable}
        stored = stored_results(self.league, self.rules).items()
        results = {names: each for names, each in stored if outsiders.isdisjoint(names)} | fresh
        reply = standings(self.rules, results, [agent.name for agent in self.agents], new_games)
        return reply.model_copy(update={"forfeits": dict(forfeited), "new_best": self.new_best})

    def _counts_with_stored(self, plan: MatchPlan, match: Match) -> list[int]:
        if not plan.storable:
            return pair_counts(match.pairs)
        earlier = matches_between(self.league, self.rules, plan.a.side, plan.b.side)
        return pair_counts({pair for each in (match, *earlier) for pair in each.pairs})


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
