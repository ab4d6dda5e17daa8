"""The job's settings, from its flags."""

import sys
from typing import Any

from c4league import cluster
from c4league.agents.kinds import AgentSpec
from c4league.agents.spec import resolve
from c4league.errors import BadRequest, UnknownAgent
from c4league.league.card import Member, require_name
from c4league.league.store import League
from c4train.folder import RunFolder
from c4train.launch import Job, flags_in_force
from c4train.league.standing import Standing
from c4train.league.table import columns_for, remarks
from c4train.opponents import require_usable
from c4train.options import RunOptions
from c4train.settings import (
    DEFAULT_OUTSIDE,
    DEFAULT_SIMULATIONS,
    LEARNER_DEFAULTS,
    LONGEST_NAME,
    LeagueSettings,
    RunSettings,
    exploiters_run,
)

MOST_DEFAULT_WORKERS = 8  # Each takes half a gigabyte.
_DEFAULTS = {
    "learner": "search",
    "framework": "torch",
    "matchmaking": "uniform",
    "exploiters": 0,
    "simulations": DEFAULT_SIMULATIONS,
}


def league_job(options: RunOptions, league: League, flags: dict[str, Any]) -> Job:
    start = None if options.resume else flags.get("from")
    origin = start and _member_agent(start, "--from", league).member
    run = options.settings(
        "league",
        workers=min(cluster.cores(), MOST_DEFAULT_WORKERS),
        minutes=10,
        league=league,
        continues=origin.card.run if origin else None,
    )
    in_force = flags_in_force(run, flags)
    mended = _without_deleted_members(in_force, run, league) if run.resume else {}
    settings = league_settings(league, in_force | mended)
    for flag, specs in (("--opponents", settings.opponents), ("--outside", settings.outside)):
        for spec in specs:
            require_usable(spec, "--exploit" if spec == settings.exploit else flag, league, run)
    if settings.exploiters:
        require_name(run.name, LONGEST_NAME - len(exploiters_run("")))
    if run.resume:
        Standing.read(run.folder)  # A damaged one is refused before Ray starts.
    return Job(
        run=run,
        flags=stored_form(settings) | {name: in_force[name] for name in mended},
        given=flags,
        module="c4train.league.config",
        settings=settings,
        columns=columns_for(settings),
        remarks=remarks(settings),
        tensorflow=settings.framework == "tf2",
        league=league,
    )


def league_settings(league: League, flags: dict[str, Any]) -> LeagueSettings:
    """`flags` holds those that were given, under the names of `stored_form`."""
    flags = {name: value for name, value in flags.items() if value is not None}
    values: dict[str, Any] = _DEFAULTS | LEARNER_DEFAULTS[flags.get("learner", "search")] | flags
    start = values.pop("from", None)
    parent = None if start is None else _member_agent(start, "--from", league).member
    if "exploit" in flags:
        if "opponents" in flags or values["exploiters"]:
            raise BadRequest(
                "--exploit has one opponent, so it takes no --opponents or --exploiters"
            )
        target = values["exploit"] = _member_agent(flags["exploit"], "--exploit", league)
        values["opponents"] = (target,)
        if parent is None and target.member and _has_room_for(target.member, flags):
            parent = target.member
    else:
        values["exploit"] = None
        values["opponents"] = _agents(flags.get("opponents", ["random"]), "--opponents", league)
    values["outside"] = _agents(flags.get("outside", DEFAULT_OUTSIDE), "--outside", league)

    if parent is not None:
        if not parent.card.network:
            raise BadRequest(f"--from needs a member that `train league` made, not {parent.id}")
        if not _has_room_for(parent, flags):
            size = " ".join(f"--{flag} {size}" for flag, size in parent.card.network.items())
            raise BadRequest(f"to start from {parent.id}, the network must be {size}")
        parent.verify()
        values |= parent.card.network
    return LeagueSettings(league=league, start_from=parent, **values)


def stored_form(settings: LeagueSettings) -> dict[str, Any]:
    """The flags that repeat these settings."""
    named = (*_DEFAULTS, "win_rate_threshold", "min_games", "width", "blocks")
    parent, target = settings.start_from, settings.exploit
    origin = parent and resolve(str(parent.folder), settings.league, allow_folders=True)
    return {name: getattr(settings, name) for name in named} | {
        "opponents": None if target else [spec.reference for spec in settings.opponents],
        "outside": [spec.reference for spec in settings.outside],
        "exploit": target and target.reference,
        "from": origin and origin.reference,
    }


def _without_deleted_members(
    flags: dict[str, Any], run: RunSettings, league: League
) -> dict[str, Any]:
    """New values for the flags that name a member which has gone since the run began."""

    def is_there(name: str) -> bool:
        try:
            return bool(resolve(name, league, allow_folders=True))
        except UnknownAgent:
            print(f"{name} is gone, so the run goes on without it.", file=sys.stderr)
            return False

    folder, mended = RunFolder(run.folder), dict[str, Any]()
    unchanged = {name for name, value in flags_in_force(run, {}).items() if flags[name] == value}
    for flag in sorted({"opponents", "outside"} & unchanged):
        if flags[flag] and (left := list(filter(is_there, flags[flag]))) != flags[flag]:
            mended[flag] = left or None
    has_weights = folder.latest_checkpoint()[0] is not None
    if "from" in unchanged and flags["from"] and has_weights and not is_there(flags["from"]):
        mended["from"] = None
    return mended


def _agents(texts: list[str], flag: str, league: League) -> tuple[AgentSpec, ...]:
    names = [name for text in texts for name in text.split(",") if name.strip()]
    if not names:
        raise BadRequest(f"{flag} needs at least one agent")
    return tuple(dict.fromkeys(resolve(name, league, allow_folders=True) for name in names))


def _member_agent(text: str, flag: str, league: League) -> AgentSpec:
    """Here a bare `best` is its policy, like any other member's id."""
    spec = resolve("best@0" if text.strip().lower() == "best" else text, league, allow_folders=True)
    if spec.member is None:
        raise BadRequest(f"{flag} takes a member, not a baseline or an address such as {spec.name}")
    return spec


def _has_room_for(member: Member, flags: dict[str, Any]) -> bool:
    """Whether the learner's network can take the member's weights."""
    network = member.card.network
    return bool(network) and all(flags.get(flag, size) == size for flag, size in network.items())
