"""The forms in which a runner gets the learner's network, all made for speed."""

from typing import Protocol

from c4league.nets.compiled import Network


class Playable(Protocol):
    """What is sent to a runner."""

    def network(self) -> Network: ...
