"""A job's flags as a TOML file: reading `--config`, and writing the ones that a run used."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomli_w
from cyclopts import App, ArgumentCollection
from cyclopts.config import Dict

from c4league.errors import BadRequest, nearest, quoted
from c4league.runtime.files import absolute, as_text

LARGEST_FILE_BYTES = 1 << 20


def apply_file(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """cyclopts calls this once it has read the command line, whose flags win over the file's."""
    flags = {name.removeprefix("--"): each for each in arguments for name in each.names}
    if "config" not in flags or not flags["config"].tokens:
        return
    path = flags.pop("config").tokens[-1].value
    settings = flags_as_text(read_toml(absolute(path)), flags, path)
    Dict(settings, use_commands_as_keys=False, source=path)(app, commands, arguments)


def flag_name(key: str) -> str:
    """A key as its flag is spelt, without the leading dashes."""
    return key.strip().lower().lstrip("-").replace("_", "-")


def flags_as_text(table: dict[str, Any], flags: Collection[str], place: str) -> dict[str, Any]:
    """A table's values under the names of `flags`. An error begins with `place`."""
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if (name := flag_name(key)) not in flags:
            known = ", ".join(nearest(name, (flag for flag in flags if flag != "*")))
            raise BadRequest(f"{place}: {quoted(key)} is not a setting here; the nearest: {known}")
        if name in settings:
            raise BadRequest(f"{place}: {name} is given twice")
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, dict | list) for item in items):
            raise BadRequest(
                f"{place}: {name} takes a value or a list of them, with nothing nested"
            )
        # As text, a value is checked as it would be on the command line.
        settings[name] = list(map(str, value)) if isinstance(value, list) else str(value)
    return settings


def as_toml(flags: dict[str, Any]) -> str:
    return tomli_w.dumps({flag_name(name): v for name, v in flags.items() if v is not None})


def read_toml(path: Path, source: str = "--config") -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
        if len(data) > LARGEST_FILE_BYTES:
            raise BadRequest(f"{source}: {path} is over the limit of 1 MB")
        return tomllib.loads(as_text(data))
    except OSError as error:
        raise BadRequest(f"{source}: can't read {path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadRequest(f"{source}: {path} is not TOML: {error}") from error
