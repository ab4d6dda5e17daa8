"""The settings of `train restored-opponent`."""

from typing import Annotated

from cyclopts import Parameter

from c4train.play.settings import BoardSettings
from c4train.runs.settings import Role, setting


class RestoredOpponentSettings(BoardSettings):
    other_name_for_iterations = "train_iteration"

    opponent: str | None = setting(
        None, "Any member; by default a bundled TF2 PPO one, or on another board its best."
    )
    train_iteration: Annotated[
        int | None, Parameter(name=["--train_iteration", "--train-iteration"])
    ] = setting(None, "Another name for --iterations.", role=Role.ONCE)
