"""One round of games on one runner: most against the learner itself, some against the pool."""

import itertools
from collections.abc import Sequence

import numpy as np

from c4league.game.bitboard import Boards, Flags, Ints, packed, replay
from c4league.game.drawing import draw
from c4league.game.games import Games
from c4league.nets.compiled import Network
from c4league.search.lockstep import search
from c4league.search.tree import Records
from c4train.play.pool import Pool
from c4train.search import recipe
from c4train.search.networks.cache import CachedNetwork
from c4train.search.openings import random_openings
from c4train.search.settings import SearchSettings, usual_opening
from c4train.search.targets import Turn, improved_policy, to_samples

CANDIDATES_AN_OPENING = 3


class Round:
    def __init__(
        self,
        network: Network,
        pool: Pool,
        settings: SearchSettings,
        generator: np.random.Generator,
        given: Sequence[str] = (),
    ) -> None:
        """`given` has the first moves of some of its games against itself."""
        self._rules = pool.rules
        self._network = CachedNetwork(self._rules, network)
        self._pool, self._settings, self._generator = pool, settings, generator
        # The pool's games come first, in twos that share an opening and swap seats.
        pairs = recipe.POOL_GAMES_A_ROUND // 2
        draws = pairs if len(pool.names) <= recipe.SMALL_POOL else recipe.OPPONENTS_A_ROUND
        self._opponents = np.repeat(pool.spread(draws, generator), 2 * pairs // draws).tolist()
        starts = self._openings(recipe.GAMES_A_ROUND - pairs)
        if given:
            reached = (replay(moves.encode(), self._rules) for moves in given)
            starts[-len(given) :] = packed(self._rules, reached)
        shared = np.repeat(starts[:pairs], 2, axis=0)
        shared[[pool.player(name).spec.needs_empty_board for name in self._opponents]] = 0
        self._games = Games(self._rules, np.concatenate([shared, starts[pairs:]]))
        games = np.arange(recipe.GAMES_A_ROUND)
        self._against_pool = games < 2 * pairs
        self._learner_first = games % 2 == 0

    def play(self) -> Records:
        """Returns the learner's positions with their targets, and records the pool's games."""
        turns, played = [], self._games
        while not played.over.all():
            if len(games := np.flatnonzero(~played.over & ~self._opponent_to_move())):
                turns.append(self._learner_moves(games))
            waiting = np.flatnonzero(~played.over & self._opponent_to_move())
            for name, group in itertools.groupby(waiting, self._opponents.__getitem__):
                games = np.array(list(group))
                self._pool.player(name).take_turn(played, games, self._seeds(games))
        points = played.half_points(self._learner_first)
        for game, name in enumerate(self._opponents):
            self._pool.record(name, bool(self._learner_first[game]), int(points[game]))
        return to_samples(self._rules, turns, len(points))

    def _learner_moves(self, games: Ints) -> Turn:
        """Against the pool the learner does its best; against itself it explores."""
        boards, exploring = self._games.boards[games], ~self._against_pool[games]
        rows, settings = np.arange(len(games)), self._settings
        shares = self._generator.dirichlet(np.ones(self._rules.columns), len(games))
        noise = (settings.noise * shares * exploring[:, None]).astype(np.float32)
        tuning = recipe.tuning_of(settings)
        result = search(
            self._rules, self._network, boards, settings.simulations, tuning=tuning, noise=noise
        )
        weights = result.shares**recipe.MOVE_SHARPNESS
        actions = np.where(exploring, draw(weights, self._seeds(games)), result.best)
        self._games.play(games, actions)

        lopsided = np.abs(result.values) > recipe.LOPSIDED_VALUE
        stop = np.where(
            result.proven, recipe.STOP_CHANCE_PROVEN, lopsided * recipe.STOP_CHANCE_LOPSIDED
        )
        self._games.over[games] |= self._generator.random(len(games)) < stop * exploring

        # What follows says nothing after a proof or an opponent's move, and less after a long shot.
        trace = settings.trace_decay * weights[rows, actions] / weights.max(axis=1)
        trace *= exploring & ~result.proven
        policies = improved_policy(self._rules, boards, result, settings.policy_temperature)
        return Turn(
            games, boards, policies, result.values, result.action_values[rows, actions], trace
        )

    def _openings(self, count: int) -> Boards:
        """With a preference for positions that look even."""
        candidates = CANDIDATES_AN_OPENING * count
        boards = random_openings(
            self._rules,
            candidates,
            self._settings.longest_opening or usual_opening(self._rules),
            self._generator,
            recipe.CAREFUL_OPENING_SHARE,
        )
        values = self._network(boards)[1].astype(np.float64)
        weights = 1 - (1 - recipe.LOPSIDED_OPENING_WEIGHT) * values**2
        shares, too_few = weights / weights.sum(), len(boards) < count
        return boards[self._generator.choice(len(boards), count, replace=too_few, p=shares)]

    def _opponent_to_move(self) -> Flags:
        return self._against_pool & self._games.has_turn(~self._learner_first)

    def _seeds(self, games: Ints) -> Ints:
        return self._generator.integers(2**63, size=len(games))
