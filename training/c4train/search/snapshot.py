"""A snapshot in the search learner's pool."""

from c4league.agents.base import Agent
from c4league.agents.kinds import MemberSpec
from c4league.agents.member import SearchAgent
from c4league.nets.compiled import Network
from c4train.search import recipe


class SnapshotSpec(MemberSpec):
    """It searches exactly as the learner does, so that an even score means equal strength."""

    def around(self, network: Network) -> Agent:
        return SearchAgent(network, self.effort, tuning=recipe.TUNING, leaves_per_step=1)
