"""A snapshot in the search learner's pool."""

from dataclasses import dataclass

from c4league.agents.base import Agent
from c4league.agents.kinds import MemberSpec
from c4league.agents.member import SearchAgent
from c4league.nets.compiled import Network
from c4league.search.lockstep import PLAY
from c4league.search.tree import Tuning


@dataclass(frozen=True)
class SnapshotSpec(MemberSpec):
    """It searches exactly as the learner does, so that an even score means equal strength."""

    tuning: Tuning = PLAY

    def around(self, network: Network) -> Agent:
        return SearchAgent(self.rules, network, self.effort, tuning=self.tuning, leaves_per_step=1)
