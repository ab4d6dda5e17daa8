"""The job's settings and table."""

from typing import Any

from c4league import cluster
from c4league.agents.spec import resolve
from c4league.errors import BadRequest
from c4league.league.store import League
from c4train.launch import Job, flags_in_force
from c4train.options import RunOptions
from c4train.progress import TIME_COLUMNS, Columns, shown
from c4train.settings import DEFAULT_SIMULATIONS, LEARNER_DEFAULTS, LeagueSettings

MOST_DEFAULT_WORKERS = 8  # Each takes half a gigabyte.
COLUMNS: Columns = {
    **TIME_COLUMNS,
    "games": lambda line: f"{line['games']:,}",
    "win rate": lambda line: shown(line["win_rate"], ".1%"),
    "league": lambda line: str(line["league_size"]),
    "published": lambda line: line["published"] or "",
}


def league_job(options: RunOptions, league: League, flags: dict[str, Any]) -> Job:
    run = options.settings("league", workers=min(cluster.cores(), MOST_DEFAULT_WORKERS), minutes=10)
    settings = league_settings(league, flags_in_force(run, flags))
    return Job(
        run=run,
        flags=stored_form(settings),
        module="c4train.league.config",
        settings=settings,
        columns=COLUMNS,
        tensorflow=settings.framework == "tf2",
    )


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
        if not parent.card.network:
            raise BadRequest(f"--from needs a member that `train league` made, not {parent.id}")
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
