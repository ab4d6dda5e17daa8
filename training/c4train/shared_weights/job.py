"""A run of `train shared-weights`."""

from typing import ClassVar

from c4train.runs.records import Limits
from c4train.runs.run import Run
from c4train.shared_weights.settings import SharedWeightsSettings


class SharedWeightsRun(Run[SharedWeightsSettings]):
    job = "shared-weights"
    default_limits: ClassVar[Limits] = {"iterations": 20}
