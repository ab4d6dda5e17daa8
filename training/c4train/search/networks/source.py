"""Choosing the fastest form of the learner's network that its runners can use."""

from typing import Any

from c4league.nets.designs import ResidualDesign
from c4train.play.own_network import OwnNetwork
from c4train.play.weights import design_of
from c4train.search.networks import Playable
from c4train.search.networks.gpu_server import GpuServer
from c4train.search.networks.narrow import NarrowDesign


class WeightSource:
    def __init__(self, policy: Any, on_one_machine: bool) -> None:
        self._policy, network = policy, policy.model.network
        shares = on_one_machine and isinstance(network, OwnNetwork) and policy.device.type == "cuda"
        self._shared = GpuServer(network) if shares else None

    def latest(self) -> Playable:
        if self._shared:
            return self._shared.refreshed()
        design = design_of(self._policy)
        return (
            NarrowDesign(design.rules, design.weights)
            if isinstance(design, ResidualDesign)
            else design
        )

    def close(self) -> None:
        if self._shared:
            self._shared.close()
