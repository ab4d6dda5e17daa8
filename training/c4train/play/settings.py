"""The setting that the Connect Four jobs share."""

from typing import Annotated

from pydantic import AfterValidator

from c4league.game.rules import read_rules
from c4train.runs.settings import JobSettings, setting


class BoardSettings(JobSettings):
    rules: Annotated[str, AfterValidator(lambda text: read_rules(text).name)] | None = setting(
        None, "The board, such as 8x7 or 9x6x5. By default that of any member named, or else 7x6."
    )
