"""The search learner's settings. `recipe.py` has the constants that have no flag.

Where a comment compares values, that was by mistakes on positions of our own, at equal CPU time.
"""

from c4league.game.rules import Rules
from c4train.runs.settings import POSITIVE, JobSettings, Range, Role, setting

LEARNING_RATE, BATCH_SIZE = 3e-3, 1024  # Their flags are shared with PPO.


def usual_opening(rules: Rules) -> int:
    return rules.cells // 3


class SearchSettings(JobSettings):
    # More positions seem to teach more than better targets do: see benchmarks/recipe.toml.
    simulations: int = setting(16, "search: for each move of its games.", Range(2, 5000))
    exploration: float = setting(1.5, "search: the weight of the policy in it.", Range(0, 100))
    # With 160, a 30-second run made more mistakes. A 40-minute one from a trained member made
    # fewer, but lost 40 Elo: games that end at a proof leave it few endgames to learn from.
    exact_nodes: int = setting(
        0, "search: nodes of exact search for each simulation.", Range(0, 10_000)
    )
    noise: float = setting(1 / 3, "search: added to the root's priors, in all.", Range(0, 100))
    longest_opening: int | None = setting(
        None,
        "search: games begin with up to this many random moves; a third of the cells by default.",
        Range(4, 75),
    )
    # 0.9 beat 0.7.
    trace_decay: float = setting(
        0.9, "search: how much of a value target comes from the rest of the game.", Range(0, 1)
    )
    policy_temperature: float = setting(
        0.1, "search: in a policy target, a move worse by this is e times less likely.", POSITIVE
    )
    buffer_positions: int = setting(
        3_000_000,
        "search: the replay buffer's size, at 48 bytes each and 377 on a GPU for 7x6.",
        Range(1000, 10**9),
    )
    samples_a_position: float = setting(
        2.5, "search: how often each position is trained on.", Range(0.01, 1000)
    )
    value_weight: float = setting(4, "search: of the value's loss.", Range(0, 1000))
    weight_decay: float = setting(0.02, "search: AdamW's.", Range(0, 10))
    learner_cores: int | None = setting(
        None,
        "search: threads for learning; by default the spare cores, or 1 with --gpus or --address.",
        Range(1, 1024),
        Role.RESOURCE,
    )
