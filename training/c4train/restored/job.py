"""A run of `train restored-opponent`: its opponent, and what it shows."""

from typing import Any, ClassVar

from c4league.agents.kinds import MemberSpec
from c4league.errors import BadRequest
from c4league.league.card import Member
from c4league.league.contents import BUNDLED_FOLDER, bundled_paths
from c4league.league.store import League
from c4league.names.resolving import resolve
from c4train.play.run import PublishingRun
from c4train.restored.settings import RestoredOpponentSettings
from c4train.runs.progress import EPISODE_COLUMNS, Columns, shown
from c4train.runs.records import Limits


class RestoredRun(PublishingRun[RestoredOpponentSettings]):
    job = "restored-opponent"
    default_limits: ClassVar[Limits] = {"iterations": 10}
    trainer_name = "c4train.restored.trainer:RestoredTrainer"
    checkpoints_kept = 5  # Each holds the replay buffer.

    opponent: Member

    def default_workers(self, settings: RestoredOpponentSettings) -> int:
        return 1

    def settle(
        self, settings: RestoredOpponentSettings, typed: set[str]
    ) -> RestoredOpponentSettings:
        settings = self.settle_rules(settings, [settings.opponent])
        name = settings.opponent or self._default_opponent()
        spec = resolve(name, self.league, self.rules, allow_folders=True)
        if (
            not isinstance(spec, MemberSpec)
            or spec.temperature
            or (spec.simulations and "@" in name)
        ):
            raise BadRequest(
                f"--opponent takes a member, whose policy plays as it is; not {spec.name}"
            )
        self.require_usable(spec, "--opponent")
        self.opponent = spec.member
        policy = MemberSpec(spec.member, in_league=spec.in_league)
        return super().settle(settings, typed).changed(opponent=policy.reference)

    @property
    def tensorflow(self) -> bool:
        return self.opponent.card.framework == "tf2"

    def opponents_and_origin(self) -> list[Member | None]:
        return [self.opponent]

    def card_fields(self) -> dict[str, Any]:
        return {"algorithm": "sac", "network": {}}

    def columns(self) -> Columns:
        return {
            **EPISODE_COLUMNS,
            "reward": lambda line: shown(line["main_reward"], "+.2f"),
            "win rate": lambda line: shown(line["win_rate"], ".1%"),
            "published": lambda line: line["published"] or "",
        }

    def _default_opponent(self) -> str:
        bundled = (
            m for m in League(BUNDLED_FOLDER).members(self.rules) if m.folder in bundled_paths()
        )
        if not (usual := [member for member in bundled if member.card.framework == "tf2"]):
            return "best@0"
        if usual[-1] not in self.league.members():
            raise BadRequest("the bundled TF2 member is left out or retired, so name an --opponent")
        return usual[-1].id
