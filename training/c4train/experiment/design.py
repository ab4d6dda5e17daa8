"""An experiment's file, read and checked."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import App, CycloptsError, Parameter
from cyclopts.config import Dict
from pydantic import BaseModel, Field, ValidationError

from c4league import limits
from c4league.accuracy.labelled import BUNDLED_SET, UNLABELLED, LabelledSet, read_labelled
from c4league.agents.kinds import MemberSpec
from c4league.errors import BadRequest, LeagueError, nearest, quoted
from c4league.game.rules import USUAL, Rules, one_set, rules_if_given
from c4league.league.store import League
from c4league.names.resolving import implied_rules, resolve
from c4league.runtime.files import absolute
from c4train.league.settings import LeagueSettings
from c4train.runs.settings import Role
from c4train.runs.settings_file import flag_name, flags_as_text, read_toml

MOST_RUNS = 1000
LONGEST_NAME = 60
SNAPSHOTS_A_RUN = 8
_DEFAULTS = LeagueSettings()
_TABLES = ("variants", "shared", "measure")
_LEAGUE_FLAGS = {flag_name(name) for name in LeagueSettings.named(*Role)}
_AGENT_FLAGS = ("from", "exploit", "opponents", "outside")
_REFUSED = {
    **dict.fromkeys(LeagueSettings.named(Role.LIMIT), "every run gets the top-level cpu_minutes"),
    **dict.fromkeys(LeagueSettings.named(Role.ONCE), "it is for the command line, if at all"),
    **dict.fromkeys(("league", "no_bundled"), "each run has a league of its own"),
    "seed": "every variant runs with the seeds from 1 to the top-level seeds",
    "name": "a run is named after its variant and its seed",
}

M = TypeVar("M", bound=BaseModel)


class Budget(BaseModel, frozen=True):
    seeds: int = Field(ge=1, le=MOST_RUNS)
    cpu_minutes: float = Field(gt=0, allow_inf_nan=False)


class Measure(BaseModel, frozen=True):
    positions: list[str] | str = []
    simulations: int = Field(0, ge=0, le=limits.SIMULATIONS_A_MOVE)  # For the mistakes.
    elo_simulations: int = Field(0, ge=0, le=limits.SIMULATIONS_A_MOVE)
    games: int = Field(4000, ge=2, le=limits.GAMES)  # They leave a run's Elo about 5 out.


@dataclass(frozen=True)
class Design:
    budget: Budget
    variants: dict[str, LeagueSettings]  # The others are measured from the first.
    measure: Measure
    sets: list[LabelledSet]  # With none, no mistakes are counted.


def read_design(path: Path, league: League) -> Design:
    """`league` holds the members that the variants may name."""
    document = read_toml(absolute(path), "experiment")
    tables: dict[str, dict[str, Any]] = {}
    for key in [key for key in document if flag_name(key) in _TABLES]:
        if (name := flag_name(key)) in tables:
            raise BadRequest(f"{path}: {name} is given twice")
        tables[name] = _table(document.pop(key), f"{path}: {name}", name)
    budget = _read(Budget, _without_strays(document, path), str(path))
    measure = _read(Measure, tables.get("measure", {}), f"{path}: [measure]")
    if not (named := tables.get("variants")):
        raise BadRequest(f"{path} has no variants; add a table [variants.NAME] for each")
    if (count := len(named) * budget.seeds) > MOST_RUNS:
        raise BadRequest(f"{path} asks for {count:,} runs, and the limit is {MOST_RUNS:,}")

    # Runs side by side use the cores better than one run's workers or threads do.
    every = budget.cpu_minutes / SNAPSHOTS_A_RUN
    usual = {"workers": "0", "learner-cores": "1", "snapshot-every": str(every)}
    shared = usual | _flags(tables.get("shared", {}), f"{path}: [shared]")
    variants, own, boards = {}, {}, {}
    for name, table in named.items():
        if not (name[:1].isalnum() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise BadRequest(
                f"{path}: a variant's name begins with a letter or a digit, and has up to "
                f"{LONGEST_NAME} printable characters, unlike {quoted(name)}"
            )
        place = f"{path}: variant {name}"
        own[name] = _flags(_table(table, place, f"variants.{name}"), place)
        with errors_at(place):
            settings = _parsed(shared | own[name])
            given, agents = rules_if_given(settings.rules), settings.agents_named
            boards[f"variant {name}"] = rules = implied_rules(
                agents, league, given, allow_folders=True
            )
            variants[name] = _with_members_as_folders(settings, league, rules)
    with errors_at(f"{path}: the variants play one another"):
        rules = one_set(boards)
    _require_effect(variants, own, path)
    files = [measure.positions] if isinstance(measure.positions, str) else measure.positions
    with errors_at(f"{path}: [measure]: positions"):
        bundled = [BUNDLED_SET] if rules == USUAL else []
        sets = [read_labelled(file, rules) for file in [*map(absolute, files)] or bundled]
        if not bundled and any(UNLABELLED in each.scores for each in sets):
            raise BadRequest(  # Or each member would be judged on those that were proven in time.
                f"on {rules} they need their columns' scores, which c4league solve --file adds"
            )
    return Design(budget, variants, measure, sets)


@contextlib.contextmanager
def errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except (LeagueError, CycloptsError) as error:
        raise BadRequest(f"{place}: {error}") from error


def _require_effect(variants: dict[str, LeagueSettings], own: dict[str, Any], path: Path) -> None:
    """Or the report would say that a setting makes no difference, when it was never read."""
    used_by_none = set.intersection(*(settings.unused() for settings in variants.values()))
    for name, settings in variants.items():
        for unused in sorted(settings.unused()):
            if unused in used_by_none or flag_name(unused) in own[name]:
                raise BadRequest(
                    f"{path}: variant {name}: {flag_name(unused)} has no effect with the learner "
                    f"{settings.learner}"
                )


def _table(value: Any, place: str, heading: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRequest(f"{place} must be a table, under the heading [{heading}]")
    return value


def _without_strays(document: dict[str, Any], path: Path) -> dict[str, Any]:
    """Says where a key belongs that isn't the top level's."""
    known = [*map(flag_name, Budget.model_fields), *_TABLES]
    for key in (key for key in document if flag_name(key) not in known):
        homes = {"[shared]": _LEAGUE_FLAGS, "[measure]": map(flag_name, Measure.model_fields)}
        fitting = [home for home, keys in homes.items() if flag_name(key) in keys]
        if fitting and flag_name(key).replace("-", "_") not in _REFUSED:
            raise BadRequest(f"{path}: {key} belongs under {' or '.join(fitting)}")
        names = ", ".join(nearest(flag_name(key), known))
        raise BadRequest(f"{path}: {quoted(key)} is not a setting here; the nearest: {names}")
    return document


def _read(model: type[M], table: dict[str, Any], place: str) -> M:
    fields = {flag_name(name): name for name in model.model_fields}
    values = {fields[name]: text for name, text in flags_as_text(table, fields, place).items()}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if (key := str(problem["loc"][0])) not in values:
            raise BadRequest(f"{place}: {key} is missing; it goes above the first table") from None
        wanted = problem["msg"].removeprefix("Input should").partition(", unable")[0]
        raise BadRequest(f"{place}: {key} must{wanted}, not {quoted(values[key])}") from None


def _flags(table: dict[str, Any], place: str) -> dict[str, Any]:
    for key, value in table.items():
        if reason := _REFUSED.get(flag_name(key).replace("-", "_")):
            raise BadRequest(f"{place}: {key} can't be set here: {reason}")
        if isinstance(value, dict):
            raise BadRequest(
                f"{place}: {quoted(key)} is a table, not a flag; a name with a dot needs quotes, "
                'as in [variants."rate-0.01"]'
            )
    return flags_as_text(table, _LEAGUE_FLAGS, place)


def _parsed(flags: dict[str, Any]) -> LeagueSettings:
    """By a command with the flags of `train league`, so that they mean what `--config` would."""

    def league(*, flags: Annotated[LeagueSettings, Parameter(name="*")] = _DEFAULTS) -> None: ...

    source = Dict(flags, use_commands_as_keys=False, source="the file")
    app = App(default_command=league, config=source)
    _, bound, _ = app.parse_args([], print_error=False, exit_on_error=False)
    settings: LeagueSettings = bound.arguments["flags"]
    return settings


def _with_members_as_folders(
    settings: LeagueSettings, league: League, rules: Rules
) -> LeagueSettings:
    """A run's own league is empty, so it knows other members only by their folders."""

    def folder(flag: str, text: str) -> str:
        alone = flag in ("from", "exploit") and text.strip().lower() == "best"
        with errors_at(flag):
            spec = resolve("best@0" if alone else text, league, rules, allow_folders=True)
        return replace(spec, in_league=False).reference if isinstance(spec, MemberSpec) else text

    changes: dict[str, Any] = {}
    for flag, value in settings.given().items():
        if flag in _AGENT_FLAGS and isinstance(value, str):
            changes[flag] = folder(flag, value)
        elif flag in _AGENT_FLAGS:
            names = [each for text in value for each in text.split(",") if each.strip()]
            changes[flag] = [folder(flag, name) for name in names] or value
    return settings.changed(**changes)
