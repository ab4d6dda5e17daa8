"""An import is tried and rated in a stand-in for its league, which it joins only at the end.

So one that is refused, stopped or killed leaves nothing, and no service or run meets it.
"""

import contextlib
import functools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from c4league.agents.networks import network_of
from c4league.errors import AgentFailed, BadRequest
from c4league.exchange.importing.probes import Probe
from c4league.game import bitboard
from c4league.game.bitboard import PLAYING, Boards, Floats
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.league.card import Member, Training
from c4league.league.checkpoint import read_network
from c4league.league.contents import MATCHES, RETIRED, TITLES, bundled_paths
from c4league.league.store import League
from c4league.nets.compiled import Network
from c4league.runtime.files import write_atomically

EVERY_POSITION_TO, RANDOM_GAMES = 5, 500  # About 16,000 positions at 7x6.
TRYING_SECONDS = 10  # Of CPU time, after which a slow network is spared the rest.


@dataclass(frozen=True)
class Newcomer:
    """A network that is ready to be published."""

    training: Training
    write: Callable[[Path], None]  # Its files, into a folder.
    probe: Probe | None = None  # None where its layout is beyond doubt.
    by_trial: bool = False  # Nothing said what its layout is.

    @classmethod
    def copy_of(cls, member: Member) -> Self:
        return cls(Training(**dict(member.card)), functools.partial(_copy_files, member))

    def with_card(self, **fields: Any) -> Self:
        return replace(self, training=self.training.model_copy(update=fields))


@contextlib.contextmanager
def stand_in_for(league: League) -> Iterator[League]:
    """A temporary league, for `enter`."""
    with tempfile.TemporaryDirectory(prefix="c4league-import-") as folder:
        yield League(Path(folder, "league"), league.bundled)


def enter(
    newcomer: Newcomer, member_id: str | None, stand_in: League, league: League
) -> tuple[Member, Network]:
    """Publish it in the stand-in, among links to all that the league has now, and try it widely.

    One stand-in serves many newcomers, since what has been read of a match is kept by its path.
    """
    shutil.rmtree(stand_in.folder, ignore_errors=True)
    kinds = (MATCHES, TITLES, RETIRED, *(path.name for path in league.folder.glob("_*/")))
    records = (path for kind in kinds for path in league.entries(kind))
    members = (path for path in league.entries() if path.name not in kinds)
    for path in {*records, *members} - bundled_paths():
        link = stand_in.folder / path.relative_to(league.folder)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    member = stand_in.publish(newcomer.training, newcomer.write, member_id)
    network = network_of(member, _Watched)  # Its rating games find this in the cache.
    try_widely(member.rules, network)
    return member, network


class _Watched:
    """A newcomer's network. Any fault, in any position that it meets, refuses the import."""

    def __init__(self, member: Member) -> None:
        self._network = read_network(member)

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        try:
            logits, values = self._network(boards)
        except AgentFailed as error:
            cause = error.message.removeprefix("a member's ONNX graph ")
            raise BadRequest(f"in some positions the network {cause}") from error
        if not np.isfinite(logits).all():
            raise BadRequest("in some positions the network gave NaN or infinity")
        return logits, values


def try_widely(rules: Rules, network: Network) -> None:
    """On every early position, and on many later ones."""
    plies = [bitboard.empty_boards(rules, 1)]
    for _ in range(EVERY_POSITION_TO):
        rows, actions = np.argwhere(bitboard.legal_mask(rules, plies[-1])).T.copy()
        reached = np.unique(bitboard.after(rules, plies[-1][rows], actions), axis=0)
        plies.append(reached[bitboard.statuses(rules, reached) == PLAYING])
    boards = np.concatenate([*plies, sample_boards(rules, RANDOM_GAMES)])
    ends = time.process_time() + TRYING_SECONDS
    for part in np.array_split(boards, 100):
        if time.process_time() < ends:
            network(part)


def admit(member: Member, league: League) -> None:
    league.require_unused(member.id)
    copy = Newcomer.copy_of(member)
    league.publish(copy.training, copy.write, member.id)


def copy_results(stand_in: League, league: League) -> None:
    for kind in (MATCHES, TITLES):
        for path in sorted((stand_in.folder / kind).glob("*.json")):
            if not path.is_symlink():
                target = league.folder / kind / path.name
                write_atomically(target, path.read_bytes(), through_link=False)


def _copy_files(member: Member, folder: Path) -> None:
    for name in member.card.files:
        shutil.copyfile(member.folder / name, folder / name)
