"""The networks of the members that this process used last."""

import threading
import weakref
from collections.abc import Callable
from pathlib import Path

from cachetools import LRUCache

from c4league.league.card import Member
from c4league.league.checkpoint import read_network
from c4league.nets.compiled import Network

CACHED_MEMBERS = 32  # A few megabytes each.

_networks: LRUCache[Member, Network] = LRUCache(CACHED_MEMBERS)
_loading: weakref.WeakValueDictionary[Path, threading.Lock] = weakref.WeakValueDictionary()
_lock = threading.Lock()


def cached_network(member: Member) -> Network | None:
    """Never waits for a load."""
    with _lock:
        return _networks.get(member)


def network_of(member: Member, load: Callable[[Member], Network] = read_network) -> Network:
    """Those who ask at the same time share one load. One that fails evicts nothing."""
    with _lock:
        loading = _loading.setdefault(member.folder, threading.Lock())
    with loading:
        if (network := cached_network(member)) is None:
            network = load(member)
            with _lock:
                _networks[member] = network
        return network
