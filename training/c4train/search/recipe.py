"""The search learner's constants. Those that are worth varying are flags, in `settings.py`."""

from c4league.search.lockstep import PLAY
from c4league.search.tree import Tuning
from c4train.search.settings import SearchSettings

# Games
GAMES_A_ROUND = 512  # On each runner, in lockstep, with one set of weights.
POOL_GAMES_A_ROUND = 32  # Of those, against the pool.
OPPONENTS_A_ROUND = 2  # Each searches in a small batch of its own, which is slow.
SMALL_POOL = 4  # One of this size plays whole in every round.
ROUNDS_AN_ITERATION = 2  # For each runner. Scripts' --iterations rely on its 1,024 games.
LOPSIDED_OPENING_WEIGHT = 0.1  # Beside 1 for an even one, from which there is more to learn.
CAREFUL_OPENING_SHARE = 0.75
SHARPNESS = 0.7  # With few simulations, a node's value should follow its best move sooner.
MOVE_SHARPNESS = 2.0  # Moves are drawn in proportion to visits to this power.
LOPSIDED_VALUE = 0.9
STOP_CHANCE_LOPSIDED = 0.3  # At each move. Some go on, or winning would never be learnt.
STOP_CHANCE_PROVEN = 0.5
PRIOR_POWER = 0.5  # How much of the old policy a policy target keeps.

# Against one frozen opponent
EXPLOITING_GAMES_A_ROUND = 256
EARNEST_GAMES_A_ROUND = 16  # Of those, the ones whose results count.
EXPLOITING_ROUNDS_AN_ITERATION = 4
LONGEST_EXPLOITING_OPENING = 8  # As in the arena, where the exploiter is measured.
FULL_ROUND_EFFORT = 24  # Against an opponent with more simulations, a round has fewer games.
LEAST_PRIOR_TRIED = 0.02
TURNS_PLAYED_ON = 6  # A turn is a move and its reply. With 1, 3 and 6 it led by 28, 36 and 44 Elo.
LINE_DECAY = 0.7  # Each turn's value counts this much beside the one before.
SURE_VALUE = 0.95  # A line ends here.
EXPLOITING_TEMPERATURE = 0.15

# Learning
BUFFER_SHARE = 0.25  # Until it is full, only this newest share of all positions is used.
TABLE_RATE_FACTOR = 20 / 3  # A row of the first layer is seldom in a batch, so it learns faster.
SMALLEST_SHARE = 512  # Of a batch, for a thread. With less, adding up the shares is the limit.
WARM_UP_STEPS = 20
COOL_DOWN_SHARE = 0.7  # The rates fall in a line over this last share of the run ...
LAST_RATE_SHARE = 0.02  # ... to this share of their peak.


def tuning_of(settings: SearchSettings) -> Tuning:
    return PLAY._replace(
        exploration=settings.exploration, sharpness=SHARPNESS, exact_nodes=settings.exact_nodes
    )
