"""The settings of `train shared-weights`."""

from typing import Literal

from c4league.commands.options import Switch
from c4train.runs.settings import JobSettings, Range, Role, setting


class SharedWeightsSettings(JobSettings):
    other_name_for_iterations = "num_iters"

    framework: Literal["torch", "tf2"] = setting("torch", "The models' framework.")
    num_agents: int = setting(4, "How many CartPoles.", Range(1, 1000))
    num_policies: int = setting(2, "How many policies they are mapped to.", Range(1, 1000))
    num_iters: int | None = setting(None, "Another name for --iterations.", role=Role.ONCE)
    simple: Switch = setting(False, "Use RLlib's simple optimiser.")
