"""One replica's Prometheus metrics, and the page that joins those of all replicas."""

import threading
from collections.abc import Iterable, Sequence
from itertools import chain
from types import SimpleNamespace

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    disable_created_metrics,
    generate_latest,
)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_POSITIONS = (1, 2, 4, 8, 16, 32, 64, 256, 1000, 10_000)
# Each label is a series for Prometheus to keep. Aliases' members have as many again to themselves.
MOST_MEMBER_LABELS, OTHER_MEMBERS = 50, "(other)"


class Metrics:
    def __init__(self, replica: str) -> None:
        disable_created_metrics()
        self._replica, self._registry = replica, CollectorRegistry()
        shared: dict = {"namespace": "c4league", "registry": self._registry}
        self.requests = Counter("requests", "Requests finished.", ["route", "status"], **shared)
        self.errors = Counter("errors", "Error replies.", ["code"], **shared)
        self.seconds = Histogram(
            "request_seconds", "Latency.", ["route"], buckets=_SECONDS, **shared
        )
        self.batch_size = Histogram(
            "batch_size", "Positions given to an agent at once.", buckets=_POSITIONS, **shared
        )
        self.loads = Counter("member_loads", "Loads of a member.", ["outcome"], **shared)
        self.fits = Counter("rating_fits", "Fits of the ratings, for a listing.", **shared)
        self.jobs = Gauge("jobs", "Jobs running or waiting.", ["lane"], **shared)
        self._moves = Counter("moves", "Moves answered.", ["member"], **shared)
        self._by_member: dict[str, Counter] = {}
        self._labelling = threading.Lock()

    def count_moves(self, member: str, moves: int, *, deployed: bool = False) -> None:
        with self._labelling:
            has_room = len(self._by_member) < MOST_MEMBER_LABELS * (1 + deployed)
            if moves and has_room and member not in self._by_member:
                self._by_member[member] = self._moves.labels(member)
        if moves:
            (self._by_member.get(member) or self._moves.labels(OTHER_MEMBERS)).inc(moves)

    def families(self) -> list[Metric]:
        """Labelled by replica: a sum of them would go down when one restarts."""
        families = list(self._registry.collect())
        for family in families:
            family.samples = [
                sample._replace(labels=sample.labels | {"replica": self._replica})
                for sample in family.samples
            ]
        return families


def metrics_page(replicas: Iterable[Sequence[Metric]]) -> bytes:
    joined: dict[str, Metric] = {}
    for family in chain.from_iterable(replicas):
        if (first := joined.setdefault(family.name, family)) is not family:
            first.samples += family.samples
    return generate_latest(SimpleNamespace(collect=joined.values))
