"""The search learner's fixed settings.

Where a comment compares values, that was by mistakes on positions of our own, at equal CPU time and
with one seed each.
"""

from c4league.agents.tree import Tuning

# Games
GAMES_A_ROUND = 256  # On each runner, in lockstep; the learner trains between rounds.
POOL_GAMES_A_ROUND = 16  # Of those, against one opponent from the pool.
ROUNDS_AN_ITERATION = 4
LONGEST_OPENING = 14  # Random moves, so that play covers far more than the best lines.
LOPSIDED_OPENING_WEIGHT = 0.1  # Beside 1 for an even one, from which there is more to learn.
TUNING = Tuning(exploration=1.5, first_play_penalty=0.2, prior_temperature=1.2, sharpness=0.7)
NOISE = 1 / 3  # Added to the root's priors, which sum to 1.
MOVE_SHARPNESS = 2.0  # Moves are drawn in proportion to visits to this power.
LOPSIDED_VALUE = 0.9
STOP_CHANCE_LOPSIDED = 0.3  # At each move. Some go on, or winning would never be learnt.
STOP_CHANCE_PROVEN = 0.5

# Targets
TRACE_DECAY = 0.9  # How much of a value target comes from the rest of the game. It beat 0.7.
POLICY_TEMPERATURE = 0.1  # In value: a move worse by this much is e times less likely.
PRIOR_POWER = 0.5  # How much of the old policy a policy target keeps.

# Against one frozen opponent
LONGEST_EXPLOITING_OPENING = 8  # As in the arena, where the exploiter is measured.
FULL_ROUND_EFFORT = 24  # Against an opponent with more simulations, a round has fewer games.
LEAST_PRIOR_TRIED = 0.02
TURNS_PLAYED_ON = 6  # A turn is a move and its reply. With 1, 3 and 6 it led by 28, 36 and 44 Elo.
LINE_DECAY = 0.7  # Each turn's value counts this much beside the one before.
SURE_VALUE = 0.95  # A line ends here.
EXPLOITING_TEMPERATURE = 0.15

# Learning
BUFFER_POSITIONS = 3_000_000  # 144 MB.
BUFFER_SHARE = 0.4  # Until it is full, only this newest share of all positions is used.
SAMPLES_A_POSITION = 2.5
BATCH_SIZE = 1024
LEARNING_RATE = 3e-3
TABLE_LEARNING_RATE = 2e-2  # Each row is seldom in a batch.
WEIGHT_DECAY = 0.02
VALUE_WEIGHT = 4.0
WARM_UP_STEPS = 20
COOL_DOWN_SHARE = 0.7  # The rates fall in a line over this last share of the run ...
LAST_RATE_SHARE = 0.02  # ... to this share of their peak.
