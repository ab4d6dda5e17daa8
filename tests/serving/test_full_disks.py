"""The match queue on real, small file systems."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from c4league.agents.kinds import MctsSpec, NegamaxSpec, RandomSpec
from c4league.arena.match import plan_match
from c4league.game.rules import USUAL
from c4league.league.contents import MATCHES
from c4league.league.store import League
from c4serve.engine.match_queue import MatchQueue
from c4serve.errors import Forbidden
from tests.support import started, wait_for

FIRST, SECOND, THIRD = (digit * 16 for digit in "123")
SHORT = plan_match(RandomSpec(USUAL), NegamaxSpec(USUAL, 1), games=20)


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a namespace of its own, which needs no root."""
    if not Path("/proc/self/ns/user").exists():
        pytest.skip("needs Linux's user namespaces")
    (folder := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=64k none "$0" && echo mounted && read line'
    with started(["unshare", "-Urm", "sh", "-c", mount, folder], stdin=subprocess.PIPE) as holder:
        if (said := holder.stdout.readline()) != "mounted\n":
            pytest.skip(said)
        yield Path(f"/proc/{holder.pid}/root{folder}")


def fill(disk):
    with contextlib.suppress(OSError):
        (disk / "filler").write_bytes(bytes(100_000))


def done(queue, match_id):
    return wait_for(lambda: (state := queue.get(match_id)).state == "done" and state, 120)


def test_with_the_state_folder_full_the_result_outlasts_a_restart(small_disk, league):
    queue = MatchQueue(league, small_disk)
    queue.start(plan_match(MctsSpec(USUAL, 2000), MctsSpec(USUAL, 2000), games=10_000), FIRST)
    queue.start(SHORT, SECOND)
    fill(small_disk)
    assert queue.cancel(FIRST).state == "cancelled"
    state = done(queue, SECOND)
    assert queue.records(SECOND).count("\n") == state.result.games == 20
    assert len(league.entries(MATCHES)) == 1
    (warning,) = state.warnings
    assert f"{SECOND}.jsonl can't be written (No space left on device)" in warning
    with pytest.raises(Forbidden, match=rf"{THIRD}\.json .*No space left"):
        queue.start(SHORT, THIRD)

    restarted = MatchQueue(league, small_disk)
    assert (restarted.get(FIRST).state, restarted.get(SECOND)) == ("cancelled", state)


def test_with_the_league_full_a_match_says_that_it_was_not_stored(small_disk, tmp_path):
    fill(small_disk)
    league = League(small_disk, bundled=False)
    queue = MatchQueue(league, tmp_path / "state")
    queue.start(SHORT, FIRST)
    state = done(queue, FIRST)
    (warning,) = state.warnings
    assert f"{small_disk / MATCHES}/" in warning
    assert "No space left on device" in warning
    assert queue.records(FIRST).count("\n") == 20
    assert MatchQueue(league, tmp_path / "state").get(FIRST) == state
