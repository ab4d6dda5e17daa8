"""An import is tried and rated in a stand-in for its league, which it joins only at the end.

So one that is refused, stopped or killed leaves nothing, and no service or run meets it.
"""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from c4league.errors import AgentFailed, BadRequest
from c4league.game import bitboard
from c4league.game.bitboard import PLAYING, Boards, Floats
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.league.card import Member, Training
from c4league.league.checkpoint import read_network
from c4league.league.store import MATCHES, RETIRED, TITLES, League, bundled_paths
from c4league.nets.compiled import Network
from c4league.runtime.files import write_atomically

EVERY_POSITION_TO, RANDOM_GAMES = 5, 500  # About 16,000 positions at 7x6.
TRYING_SECONDS = 10  # Of CPU time, after which a slow network is spared the rest.


@contextlib.contextmanager
def stand_in_for(league: League) -> Iterator[League]:
    """A temporary league, of links to all that this one has."""
    with tempfile.TemporaryDirectory(prefix="c4league-import-") as folder:
        records = (path for kind in (MATCHES, TITLES, RETIRED) for path in league.entries(kind))
        members = (member.folder for member in league.members(with_retired=True))
        for path in {*records, *members} - bundled_paths():
            link = folder / path.relative_to(league.folder)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(path)
        yield League(Path(folder), league.bundled)


class Watched:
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
    def copy(folder: Path) -> None:
        for name in member.card.files:
            shutil.copyfile(member.folder / name, folder / name)

    league.require_unused(member.id)
    league.publish(Training(**dict(member.card)), copy, member.id)


def copy_results(stand_in: League, league: League) -> None:
    for kind in (MATCHES, TITLES):
        for path in sorted((stand_in.folder / kind).glob("*.json")):
            if not path.is_symlink():
                target = league.folder / kind / path.name
                write_atomically(target, path.read_bytes(), through_link=False)
