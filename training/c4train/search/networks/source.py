"""Choosing the fastest form of the learner's network that its runners can use."""

from typing import Any, Protocol

from c4league.nets.compiled import Network
from c4league.nets.designs import ResidualDesign
from c4train.play.own_network import OwnNetwork
from c4train.play.weights import design_of
from c4train.search.networks.narrow import NarrowDesign
from c4train.search.networks.shared import SharedNetwork


class Playable(Protocol):
    def network(self) -> Network: ...


class WeightSource:
    def __init__(self, policy: Any, runners: int, on_one_machine: bool) -> None:
        self._policy, network = policy, policy.model.network
        shares = on_one_machine and isinstance(network, OwnNetwork) and policy.device.type == "cuda"
        self._shared = SharedNetwork(network, runners) if shares else None

    def latest(self) -> Playable:
        if self._shared:
            return self._shared.refreshed()
        design = design_of(self._policy)
        return NarrowDesign.of(design.weights) if isinstance(design, ResidualDesign) else design

    def close(self) -> None:
        if self._shared:
            self._shared.close()
