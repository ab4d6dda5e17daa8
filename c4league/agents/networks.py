"""The networks of the members that this process used last."""

import threading
from collections.abc import Callable

from cachetools import LRUCache, cached

from c4league.league.card import Member
from c4league.league.checkpoint import read_network
from c4league.nets.compiled import Network

CACHED_MEMBERS = 32  # A few megabytes each.

_networks: LRUCache[Member, Network] = LRUCache(CACHED_MEMBERS)
_lock = threading.Condition()


def cached_network(member: Member) -> Network | None:
    """Never waits for a load."""
    with _lock:
        return _networks.get(member)


@cached(_networks, key=lambda member, _load=None: member, condition=_lock)
def network_of(member: Member, load: Callable[[Member], Network] = read_network, /) -> Network:
    """Those who ask at the same time share one load. One that fails evicts nothing."""
    return load(member)
