"""What an experiment stores about how its runs were trained."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from c4league.errors import BadRequest
from c4league.runtime.files import read_json, write_atomically
from c4train.runs.settings import flag_of

UNRECORDED = "unrecorded"  # The code of a run that was begun with no `provenance.json`.


class _Record(BaseModel):
    format: Literal[1] = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_json(path))
        except FileNotFoundError:
            raise BadRequest(f"{path} is missing") from None
        except ValueError:
            raise BadRequest(f"{path} is damaged, or from a later release") from None

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=2) + "\n")


class VariantRecord(_Record):
    """`variant.json`: the settings of all the runs beside it."""

    given: list[str]
    settings: dict[str, Any]  # In force, so that a default that has changed shows too.

    def change_to(self, new: "VariantRecord") -> str | None:
        """A setting that only one of them knows is no change, unless it was given."""
        for name in self.settings | new.settings:
            before, now = self._value(name), new._value(name)
            in_both = name in self.settings and name in new.settings
            if before != now and (in_both or name in self.given or name in new.given):
                return f"{flag_of(name)[2:]} was {before}, and is now {now}"
        return None

    def _value(self, name: str) -> Any:
        """A model's file counts by what is in it, and not by its path."""
        if (value := self.settings.get(name)) is None:
            return "unset"
        return str(value).rpartition(":")[2] if name == "model" else value


class Provenance(_Record):
    """`provenance.json`: what trained one run, beyond its settings."""

    code: set[str]  # A digest of each state of our code that had a part in it.
    inputs: dict[str, str]  # A digest of its model, and of each member and bot that it names.
