"""One fit of Elo ratings over all results.

The model is Bradley and Terry's, with a draw as half a win. The prior is Jeffreys's, as in Firth's
regression: each pairing gains a fraction of a game, half won and half lost. The fraction is the
pairing's leverage, which is its share of what is known about its two agents' difference. So a
sweep that is the only link gains a whole game and stays finite, and a thousand sweeps of `random`
share one game between them.

Real agents don't quite follow that model: see `misfit.py`.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu
from scipy.special import gammaincinv

from c4league.league import misfit
from c4league.league.results import Results

ANCHOR = "random"
ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959964
AGENTS_AT_ONCE = 64  # All at once would take a square matrix.
TOLERANCE = 0.002  # In games. It leaves a rating within a fraction of one Elo.
# A pairing with few upsets says little about its own spread, so the model's counts up to this.
LEAST_SPREAD = 1.0

Bound: TypeAlias = Literal["lower", "upper", "neither"]
_BOUNDS: dict[tuple[bool, bool], Bound] = {
    (True, False): "lower",
    (False, True): "upper",
    (False, False): "neither",
}


@dataclass(frozen=True)
class Rating:
    elo: float
    margin: float  # 1.96 standard errors of the difference from the zero.
    games: int
    group: int  # 0 is `random`'s. Another never met it, and has its own mean as its zero.
    skew: float = 0.0  # Above 0, the truth may lie further above `elo` than below it.
    bound: Bound | None = None  # Where sweeps alone part it from the zero: the end that is known.

    @property
    def low(self) -> float:
        return self._quantile(0.025)

    @property
    def high(self) -> float:
        return self._quantile(0.975)

    @property
    def upsets(self) -> float:
        """How many the rating rests on: the number that would give its skew."""
        return min(max(1 / (self.skew**2 + 1e-12), 0.5), 1e8)

    def _quantile(self, share: float) -> float:
        """A rating that rests on few upsets is as uncertain as the logarithm of their rate.

        That rate has a gamma distribution. With many, the interval is `elo` plus or minus `margin`.
        """
        upsets, sign = self.upsets, math.copysign(1, self.skew)
        rate = gammaincinv(upsets, 1 - share if sign > 0 else share)
        return self.elo + sign * self.margin / Z_95 * math.sqrt(upsets) * math.log(upsets / rate)


def fit_ratings(results: Results) -> dict[str, Rating]:
    return {name: each for group in fit_groups(results) for name, each in group.ratings().items()}


def fit_groups(results: Results) -> list["Group"]:
    """One for each set of agents that matches link. `random`'s has the number 0."""
    names = [ANCHOR, *sorted({name for pairing in results for name in pairing} - {ANCHOR})]
    index = {name: number for number, name in enumerate(names)}
    agents = np.array([[index[a], index[b]] for a, b in results], int).reshape(-1, 2)
    _, numbers = csgraph.connected_components(_graph(agents, len(names)), directed=False)
    inside: dict[int, Results] = {}
    for pairing, counts in results.items():
        inside.setdefault(int(numbers[index[pairing[0]]]), {})[pairing] = counts
    return [Group(each, number) for number, each in sorted(inside.items())]


class Group:
    """The fit for agents that matches link."""

    def __init__(self, results: Results, number: int) -> None:
        self.names = sorted({name for pairing in results for name in pairing})
        self._number = number
        index = {name: place for place, name in enumerate(self.names)}
        agents = np.array([[index[a], index[b]] for a, b in results])
        self._pairings = _Pairings(agents)
        counts, pair_scores = np.array(list(results.values())), np.arange(5) / 2
        points, self._games = counts @ pair_scores, 2 * counts.sum(axis=1)
        self._families = np.array([misfit.family_of(name) for name in self.names])
        strangers = np.not_equal(*self._families[agents.T])
        self._strengths, prior, trust = _most_probable(
            self._pairings, points, self._games, strangers
        )
        leads = self._pairings.leads @ self._strengths
        expected = _expected(leads)
        information = (self._games + prior) * expected * (1 - expected)
        self._weights = trust * information
        self._tilts = trust**3 * information * (2 * expected - 1)
        # Over pairs of games, so that draws and shared openings show in it.
        luck = (counts * (pair_scores - (2 * points / self._games)[:, None]) ** 2).sum(axis=1)
        luck += prior * (expected**2 + (1 - expected) ** 2) / 2
        luck = np.maximum(luck, np.minimum(information, LEAST_SPREAD))
        surprises = points + prior / 2 - (self._games + prior) * expected
        self._residuals, self._luck = surprises / information, luck / information**2
        self._misfit = misfit.shown_by(leads, strangers, self._residuals, self._luck, prior)
        self._spread = trust**2 * (luck + information**2 * self._misfit.variance(leads, strangers))
        scorers = np.concatenate([agents[points > 0], agents[points < self._games, ::-1]])
        self._scored_against = _graph(scorers, len(self.names))

    @property
    def is_anchored(self) -> bool:
        return self._number == 0

    def ratings(
        self, zero: str = ANCHOR, among: Collection[str] | None = None
    ) -> dict[str, Rating]:
        """Each agent's distance from `zero`, or from the group's mean if `zero` isn't in it.

        `among` names the only ones that are wanted, which saves time.
        """
        wanted = set(self.names if among is None else among)
        places = [place for place, name in enumerate(self.names) if name in wanted]
        origin = np.array([name == zero or zero not in self.names for name in self.names], float)
        origin /= origin.sum()
        solve, leads = self._pairings.solver(self._weights), self._pairings.leads
        variances, third_moments = np.zeros((2, len(self.names)))
        for some, agents in self._pairings.agents_in_turn(places):
            influences = leads @ solve(agents - origin[:, None])
            squares = influences * influences
            variances[some] = self._spread @ squares
            third_moments[some] = self._tilts @ (squares * influences)
        distances = self._strengths - origin @ self._strengths
        errors = np.sqrt(self._with_misfit(variances, distances, zero))
        skews = third_moments / np.maximum(errors, 1e-9) ** 3
        elos = ELO_PER_LOGIT * distances
        played, bounds = self._games @ abs(leads), self._bounds(zero)
        return {
            self.names[place]: Rating(
                elo=float(elos[place]),
                margin=Z_95 * ELO_PER_LOGIT * float(errors[place]),
                games=int(played[place]),
                group=self._number,
                skew=float(skews[place]),
                bound=bounds[place],
            )
            for place in places
        }

    def _with_misfit(self, variances: np.ndarray, distances: np.ndarray, zero: str) -> np.ndarray:
        """A match against `zero` has a misfit of its own. If there was one, its games show it."""
        own = self._misfit.variance(distances, self._families != misfit.family_of(zero))
        if zero not in self.names:
            return np.asarray(variances + own)
        own[place := self.names.index(zero)] = 0
        variances = variances + own
        met = (self._pairings.agents == place).any(axis=1)
        others, luck = self._pairings.agents[met].sum(axis=1) - place, self._luck[met]
        shown = own[others] / (own[others] + luck)
        variances[others] += shown * (self._residuals[met] ** 2 + luck - variances[others])
        return variances

    def _bounds(self, zero: str) -> list[Bound | None]:
        """An agent has a ceiling only if `zero` scored against it, or against one that did."""
        if zero not in self.names:
            return [None] * len(self.names)
        floors, ceilings = (
            np.isfinite(csgraph.shortest_path(graph, "D", indices=self.names.index(zero))).tolist()
            for graph in (self._scored_against.T, self._scored_against)
        )
        return [_BOUNDS.get(ends) for ends in zip(floors, ceilings, strict=True)]


class _Pairings:
    """Who met whom. It is sparse, since each member of a large league meets only a few others."""

    def __init__(self, agents: np.ndarray) -> None:
        rows, signs = np.repeat(np.arange(len(agents)), 2), np.tile([1.0, -1.0], len(agents))
        # Times the strengths, it gives the first agent's lead in each pairing.
        self.leads = sparse.csr_array((signs, (rows, agents.ravel())))
        self.agents = agents

    def solver(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """For the weighted Laplacian. Only differences matter, so the first agent is held at 0."""
        free = self.leads[:, 1:]
        factors = splu((free.T @ (free * weights[:, None])).tocsc(), permc_spec="MMD_AT_PLUS_A")
        return lambda totals: np.insert(factors.solve(totals[1:]), 0, 0, axis=0)

    def agents_in_turn(self, places: Sequence[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of these at a time, and their columns of the identity matrix."""
        for start in range(0, len(places), AGENTS_AT_ONCE):
            some = np.array(places[start : start + AGENTS_AT_ONCE])
            yield some, (np.arange(self.leads.shape[1])[:, None] == some).astype(float)

    def leverages(self, weights: np.ndarray) -> np.ndarray:
        """Each pairing's weight, times the variance of its lead. They add up to agents - 1."""
        solve, variances = self.solver(weights), np.zeros(len(weights))
        for (start, *_), agents in self.agents_in_turn(range(self.leads.shape[1])):
            covariances = solve(agents)
            for own, other in (self.agents.T, self.agents.T[::-1]):
                here = (start <= own) & (own < start + AGENTS_AT_ONCE)
                column = own[here] - start
                variances[here] += covariances[own[here], column] - covariances[other[here], column]
        return (weights * variances).clip(0, 1)


def _most_probable(
    pairings: _Pairings, points: np.ndarray, games: np.ndarray, strangers: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The strengths, and each pairing's prior games and trust. Each depends on the others."""

    def shares(leads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        information = games * (expected := _expected(leads)) * (1 - expected)
        trust = 1 / (1 + information * misfit.USUAL.variance(leads, strangers))
        return pairings.leverages(trust * information), trust

    strengths = np.zeros(pairings.leads.shape[1])
    latest = shares(np.log((points + 0.01) / (games - points + 0.01)))
    for _ in range(50):
        prior, trust = latest
        won, played = trust * (points + prior / 2), trust * (games + prior)
        strengths = _most_likely(pairings, won, played, strengths)
        latest = shares(pairings.leads @ strengths)
        if np.abs(np.subtract(latest, (prior, trust))).max() < TOLERANCE:
            break
    return strengths, prior, trust


def _most_likely(
    pairings: _Pairings, points: np.ndarray, games: np.ndarray, strengths: np.ndarray
) -> np.ndarray:
    """By Newton's method, from these strengths."""

    def likelihood(strengths: np.ndarray) -> float:
        leads = pairings.leads @ strengths
        return float(points @ leads - games @ np.logaddexp(0, leads))

    for _ in range(200):
        expected = _expected(pairings.leads @ strengths)
        solve = pairings.solver(games * expected * (1 - expected))
        step = solve((points - games * expected) @ pairings.leads)
        if np.abs(step).max() < 1e-4:  # The next would be about its square.
            return strengths + step
        # A step that moves a lead far can overshoot.
        while abs(pairings.leads @ step).max() > 1 and (
            likelihood(strengths + step) < likelihood(strengths)
        ):
            step /= 2
        strengths = strengths + step
    return strengths


def _expected(leads: np.ndarray) -> np.ndarray:
    """Kept from 0 and 1, where a pairing would weigh nothing and could leave an agent unlinked."""
    return 1 / (1 + np.exp(-leads.clip(-20, 20)))


def _graph(edges: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(edges)), edges.T.astype(np.int32)), shape=(size, size))
