"""`train league`: from flags, or a stored run, to checked settings and a finished run."""

from collections.abc import Callable
from typing import Any

from c4league import frameworks
from c4league.agents.spec import resolve
from c4league.errors import BadRequest
from c4league.league.store import League
from c4train.folder import RunFolder
from c4train.progress import Columns, Line, clock
from c4train.settings import DEFAULT_SIMULATIONS, LEARNER_DEFAULTS, LeagueSettings, RunSettings

COLUMNS: Columns = {
    "iteration": lambda line: str(line["iteration"]),
    "time": lambda line: clock(line["seconds"]),
    "games": lambda line: f"{line['games']:,}",
    "win rate": lambda line: "-" if line["win_rate"] is None else f"{line['win_rate']:.1%}",
    "league": lambda line: str(line["league_size"]),
    "published": lambda line: line["published"] or "",
}


def league_settings(league: League, flags: dict[str, Any]) -> LeagueSettings:
    """`flags` holds those that were given, under the names of `stored_form`."""
    learner = flags.get("learner", "search")
    values: dict[str, Any] = {"learner": learner, "framework": "torch"}
    values |= {"simulations": DEFAULT_SIMULATIONS} | LEARNER_DEFAULTS[learner] | flags
    names = [name for text in values.pop("opponents", ["random"]) for name in text.split(",")]
    opponents = {resolve(name, league, allow_folders=True): None for name in names if name.strip()}
    if not opponents:
        raise BadRequest("--opponents needs at least one agent")
    for spec in opponents:
        if spec.member:
            spec.member.verify()

    parent = None
    if (start := values.pop("from", None)) is not None:
        if (parent := resolve(start, league, allow_folders=True).member) is None:
            raise BadRequest(f"--from takes a member, and {start} is a baseline")
        parent.verify()
        for flag, size in parent.card.network.items():
            if flags.get(flag, size) != size:
                raise BadRequest(f"--{flag} must be {size} to start from {parent.id}")
            values[flag] = size
    return LeagueSettings(league=league, opponents=tuple(opponents), start_from=parent, **values)


def stored_form(settings: LeagueSettings) -> dict[str, Any]:
    """The flags that repeat these settings."""
    named = ("learner", "framework", "win_rate_threshold", "min_games", "width", "blocks")
    parent = settings.start_from
    return {name: getattr(settings, name) for name in (*named, "simulations")} | {
        "opponents": [spec.reference for spec in settings.opponents],
        "from": parent
        and resolve(str(parent.folder), settings.league, allow_folders=True).reference,
    }


def prepare(run: RunSettings, league: League, flags: dict[str, Any]) -> LeagueSettings:
    """A resumed run keeps its settings: a flag may repeat one, but not change it."""
    if not run.resume:
        return league_settings(league, flags)
    stored = RunFolder(run.folder).stored_settings()["flags"]
    settings = league_settings(league, stored | flags)
    for name, value in stored_form(settings).items():
        if value != stored[name]:
            flag = "--" + name.replace("_", "-")
            raise BadRequest(
                f"the run began with {flag} {stored[name]}, so it can't resume with {value}"
            )
    return settings


def train_league(
    run: RunSettings, settings: LeagueSettings, show: Callable[[Line], None]
) -> list[Line]:
    stored = {"job": "league", "seed": run.seed, "flags": stored_form(settings)}
    RunFolder(run.folder).store_settings(stored)
    frameworks.import_rllib(tensorflow=settings.framework == "tf2")
    from c4train.league_config import league_config
    from c4train.run import run_job

    return run_job(league_config(run, settings), run, show)
