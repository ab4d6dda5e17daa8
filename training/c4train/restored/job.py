"""The job's settings and table."""

from dataclasses import dataclass

from c4league.agents.kinds import MemberSpec
from c4league.agents.spec import resolve
from c4league.errors import BadRequest
from c4league.league.card import Member
from c4league.league.store import BUNDLED_FOLDER, League, bundled_paths
from c4train.launch import Job, flags_in_force
from c4train.opponents import require_usable
from c4train.options import RunOptions
from c4train.progress import EPISODE_COLUMNS, Columns, shown

CHECKPOINTS_KEPT = 5  # Each holds the replay buffer.
COLUMNS: Columns = {
    **EPISODE_COLUMNS,
    "reward": lambda line: shown(line["main_reward"], "+.2f"),
    "win rate": lambda line: shown(line["win_rate"], ".1%"),
    "published": lambda line: line["published"] or "",
}


@dataclass(frozen=True)
class RestoredSettings:
    league: League
    opponent: Member


def restored_job(options: RunOptions, league: League, opponent: str | None) -> Job:
    run = options.settings("restored-opponent", workers=1, iterations=10, league=league)
    name = flags_in_force(run, {"opponent": opponent}).get("opponent") or _default_opponent(league)
    spec = resolve(name, league, allow_folders=True)
    if spec.member is None or spec.temperature or (spec.effort and "@" in name):
        raise BadRequest(f"--opponent takes a member, whose policy plays as it is; not {spec.name}")
    require_usable(spec, "--opponent", league, run)
    return Job(
        run=run,
        flags={"opponent": MemberSpec(spec.member, in_league=spec.in_league).reference},
        given={"opponent": opponent},
        module="c4train.restored.config",
        settings=RestoredSettings(league, spec.member),
        columns=COLUMNS,
        tensorflow=spec.member.card.framework == "tf2",
        checkpoints_kept=CHECKPOINTS_KEPT,
        league=league,
    )


def _default_opponent(league: League) -> str:
    for member in reversed(league.members()):
        if member.card.framework == "tf2" and BUNDLED_FOLDER / member.id in bundled_paths():
            return member.id
    raise BadRequest("the bundled TF2 member is left out or retired, so name an --opponent")
