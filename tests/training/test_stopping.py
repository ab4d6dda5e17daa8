"""Real runs that are told to stop, or whose workers can't go on."""

import contextlib
import signal

import psutil
import pytest

from c4league.league.store import League
from c4train.runs.folder import RunFolder
from tests.support import (
    COMMAND,
    alive,
    bundled_league,
    metrics,
    outside_ray,
    publish_copy,
    read_until,
    started,
    wait_for,
)

TRAIN = [*COMMAND, "train", "league", "--name", "mine", "--no-bundled", "--workers", 1]
TRAIN += ["--width", 16, "--blocks", 1, "--simulations", 4, "--win-rate-threshold", 1]


@pytest.mark.slow
def test_sigterm_to_every_process_stops_a_run_as_whole_as_ctrl_c(tmp_path):
    with started(TRAIN, cwd=tmp_path, env=outside_ray()) as process:
        wait_for(lambda: metrics(tmp_path, "mine"))
        children = process.children(recursive=True)
        for each in [process, *children]:  # As systemd does, and a signal to the group.
            with contextlib.suppress(psutil.NoSuchProcess):
                each.send_signal(signal.SIGTERM)
        output, _ = process.communicate(timeout=180)
    assert (process.returncode, "Published mine-v1" in output) == (0, True), output
    last, run = metrics(tmp_path, "mine")[-1], RunFolder(tmp_path / "runs" / "mine")
    assert (last["published"], last["iteration"]) == ("mine-v1", run.latest_checkpoint()[1])
    run.require_whole_checkpoint()
    assert not any(map(alive, children))


def test_an_error_that_only_workers_meet_ends_the_run_with_its_cause(tmp_path, ray_address):
    league = League.open(tmp_path / "checkpoints", bundled=False)
    opponent = publish_copy(league, "other", bundled_league().member("starter-v1"))
    flags = ("--opponents", opponent.id, "--address", ray_address)
    with started([*TRAIN, *flags], cwd=tmp_path) as process:
        read_until(process, "win rate")  # It has checked the opponent, and has yet to play it.
        (opponent.folder / "policy_state.msgpck").write_bytes(b"damaged")
        output, _ = process.communicate(timeout=150)
    assert process.returncode == 1
    assert "in a worker" in output.splitlines()[-1], output
    assert "policy_state.msgpck has been altered" in output.splitlines()[-1]
