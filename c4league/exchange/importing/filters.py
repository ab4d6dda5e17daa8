"""The observation filter that a policy was trained behind. It answers differently without it."""

from typing import Any, NamedTuple

import numpy as np

from c4league.errors import BadRequest
from c4league.game.bitboard import Floats


class InputFilter(NamedTuple):
    mean: Floats  # Flat, as the observation is stored.
    scale: Floats
    clip: float = 0  # None at 0.


def no_filter(size: int) -> InputFilter:
    return InputFilter(np.zeros(size, np.float32), np.ones(size, np.float32))


def policy_filter(state: dict[str, Any], size: int) -> InputFilter:
    name = state["policy_spec"]["config"].get("observation_filter") or "NoFilter"
    if name == "NoFilter":
        return no_filter(size)
    for connector, saved in state.get("connector_configs", {}).get("agent", (None, []))[1]:
        if connector.endswith("MeanStdObservationFilterAgentConnector"):
            return mean_std_filter(
                saved["running_stats"], saved["demean"], saved["destd"], saved["clip"]
            )
    raise _without_statistics(getattr(name, "__name__", name))


def mean_std_filter(stats: list[Any], demean: bool, destd: bool, clip: float | None) -> InputFilter:
    from ray.rllib.utils.filter import RunningStat
    from ray.rllib.utils.numpy import SMALL_NUMBER

    seen = RunningStat.from_state(stats[0])
    if seen.n <= 1:
        raise _without_statistics("MeanStdFilter")
    mean = np.ravel(seen.mean * demean)
    scale = np.ravel(1 / (seen.std + SMALL_NUMBER)) if destd else np.ones_like(mean)
    return InputFilter(mean.astype(np.float32), scale.astype(np.float32), float(clip or 0))


def _without_statistics(name: object) -> BadRequest:
    return BadRequest(
        f"the policy was trained behind the observation filter {name}, "
        "which can't be carried over: the checkpoint holds no means and deviations for it"
    )
