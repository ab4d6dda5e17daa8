"""The settings of `train restored-opponent`."""

from typing import Annotated

from cyclopts import Parameter

from c4train.runs.settings import JobSettings, Role, setting


class RestoredOpponentSettings(JobSettings):
    other_name_for_iterations = "train_iteration"

    opponent: str | None = setting(None, "Any member; by default a bundled TF2 PPO one.")
    train_iteration: Annotated[
        int | None, Parameter(name=["--train_iteration", "--train-iteration"])
    ] = setting(None, "Another name for --iterations.", role=Role.ONCE)
