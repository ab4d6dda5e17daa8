"""The settings of every job. A job's own model adds to them.

The flags, `--help`, `--config`, the stored run and the check on resuming all come from the model.
"""

import enum
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from cyclopts import CoercionError, Parameter, convert
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from c4league.commands.options import Switch
from c4league.errors import BadRequest, quoted

Agents: TypeAlias = Annotated[list[str] | None, Parameter(consume_multiple=1, negative=())]


class Role(enum.Enum):
    """What becomes of a setting when its run is resumed."""

    FIXED = enum.auto()  # It is kept, and another value is refused.
    KEPT = enum.auto()  # It is kept, unless another value is given.
    RESOURCE = enum.auto()  # Likewise, unless the run moves to or from a cluster.
    LIMIT = enum.auto()  # The run goes on toward it, unless any limit is given.
    ONCE = enum.auto()  # It is for this start only.


@dataclass(frozen=True)
class Range:
    least: float
    most: float = float("inf")
    closed: bool = True  # Whether it holds its ends.

    def __contains__(self, value: float) -> bool:
        return self.least <= value <= self.most if self.closed else self.least < value < self.most

    def __str__(self) -> str:
        if self.most < float("inf") and not self.closed:
            return f"above {self.least:g} and below {self.most:g}"
        if self.most < float("inf"):
            return f"from {self.least:.10g} to {self.most:.10g}"
        return f"{self.least:g} or more" if self.closed else f"above {self.least:g}"


POSITIVE = Range(least=0, closed=False)


def setting(
    default: Any, help: str, within: Range | None = None, role: Role = Role.FIXED, **more: Any
) -> Any:
    field = Field(default, description=f"{help} [{within}]" if within else help, **more)
    field.metadata += [role, *filter(None, [within])]
    return field


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


class JobSettings(BaseModel):
    """As a command gets it, `model_fields_set` says which of them were given."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True)
    other_name_for_iterations: ClassVar[str | None] = None

    name: Annotated[str, AfterValidator(str.strip)] | None = setting(
        None,
        "The run's name; the job's by default. Its members are NAME-v1, NAME-v2, ...",
        role=Role.KEPT,
    )
    iterations: int | None = setting(
        None, "Stop after this many in all, across resumes.", Range(1), Role.LIMIT
    )
    minutes: float | None = setting(
        None, "Stop after this long, counted from the end of start-up.", POSITIVE, Role.LIMIT
    )
    cpu_minutes: float | None = setting(
        None, "Stop after this much CPU time, of the learner and its workers.", POSITIVE, Role.LIMIT
    )
    seed: int = setting(0, "With --workers 0, a seed repeats the games.", Range(0, 2**31 - 1))
    workers: int | None = setting(
        None,
        "Processes that play games; with 0, the learner plays them itself.",
        Range(0, 1000),
        Role.RESOURCE,
    )
    gpus: float = setting(
        0, "1, or a share of one, puts the learner on a GPU.", Range(0, 1), Role.RESOURCE
    )
    runs: Path = setting(
        Path("runs"), "The folder for each run's metrics and working state.", role=Role.ONCE
    )
    resume: Switch = setting(
        False, "Carry on the run of this name, with the settings that it had.", role=Role.ONCE
    )
    config: Path | None = setting(
        None, "A TOML file of flags, without their dashes. The command line wins.", role=Role.ONCE
    )
    address: str | None = setting(None, "Join the Ray cluster at HOST:PORT.", role=Role.ONCE)

    @field_validator("*", mode="wrap")
    @classmethod
    def _checked(cls, value: Any, check: Callable[[Any], Any], info: ValidationInfo) -> Any:
        """Text is read as any other command's flag is, and a fault names the flag."""
        field = cls.model_fields[name := str(info.field_name)]
        flag = flag_of(field.alias or name)
        try:
            is_number = field.annotation in (int, int | None)
            value = check(convert(int, [value]) if is_number and type(value) is str else value)
        except (CoercionError, OverflowError):
            raise BadRequest(f"{flag} must be a whole number, not {quoted(value)}") from None
        except ValidationError as error:
            wanted = error.errors()[0]["msg"].removeprefix("Input should").partition(", unable")[0]
            raise BadRequest(f"{flag} must{wanted}, not {quoted(value)}") from None
        for within in (each for each in field.metadata if isinstance(each, Range)):
            if value is not None and value not in within:
                raise BadRequest(f"{flag} must be {within}, not {value}")
        return value

    @classmethod
    def named(cls, *roles: Role) -> set[str]:
        """The settings with any of these roles, under their flags' names."""
        fields = cls.model_fields.items()
        return {f.alias or name for name, f in fields if any(role in f.metadata for role in roles)}

    def values(self, *roles: Role) -> dict[str, Any]:
        everything = self.model_dump(by_alias=True).items()
        return {name: value for name, value in everything if name in self.named(*roles)}

    def given(self) -> dict[str, Any]:
        """The flags that were typed, with a job's other name for --iterations as that."""
        flags = self.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)
        if (other := self.other_name_for_iterations) in flags:
            count = flags.pop(other)
            if flags.setdefault("iterations", count) != count:
                raise BadRequest(f"{flag_of(other)} is another name for --iterations; give one")
        return flags

    def with_gpus_from_environment(self) -> Self:
        """For the jobs that follow RLlib's examples, which read this variable."""
        text = os.environ.get("RLLIB_NUM_GPUS", "").strip()
        try:
            return self if "gpus" in self.given() or not text else self.changed(gpus=float(text))
        except ValueError:
            raise BadRequest(f"RLLIB_NUM_GPUS must be a number, not {quoted(text)}") from None

    def changed(self, **changes: Any) -> Self:
        return type(self)(**self.model_dump(by_alias=True, exclude_unset=True) | changes)
