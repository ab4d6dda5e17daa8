import json
import resource

import numpy as np
import torch

from c4league.league.store import League
from c4train.runs.folder import RunFolder
from tests.support import COMMAND, SMALL, metrics, started, wait_for

EAGER = ("--simulations", 4, "--win-rate-threshold", 0, "--min-games", 1, *SMALL)


def learner_state(folder):
    checkpoint, _ = folder.latest_checkpoint()
    state = torch.load(checkpoint / "learner.pt")
    return state, np.load(checkpoint / "replay.npy")


def test_two_runs_share_a_league_and_resume_after_kill_9_and_a_full_disk(
    tmp_path, cli, ray_address
):
    league = League.open(tmp_path / "checkpoints", bundled=False)
    folders = {name: RunFolder(tmp_path / "runs" / name) for name in ("killed", "full")}

    def command(name):
        return [*COMMAND, "train", "league", "--name", name, *EAGER, "--address", ray_address]

    def has_checkpoint(name):
        return folders[name].latest_checkpoint()[1] >= 4  # So its buffer outlasts an iteration.

    with (
        started(command("killed"), cwd=tmp_path) as killed,
        started(command("full"), cwd=tmp_path) as full,
    ):
        wait_for(lambda: has_checkpoint("killed") and has_checkpoint("full"))
        assert "still going" in cli("train", "league", "--name", "full", "--resume", *SMALL).refusal
        killed.kill()
        # As on a full disk, its next write of any size breaks off part of the way.
        full.rlimit(resource.RLIMIT_FSIZE, (folders["full"].metrics.stat().st_size + 50,) * 2)
        output, _ = full.communicate(timeout=120)
    assert full.returncode == 1
    assert "File too large" in output.splitlines()[-1], output
    assert "Traceback" not in output

    for name, folder in folders.items():
        before = [member.card for member in league.members_of(name)]
        done, (state, replay) = folder.latest_checkpoint()[1], learner_state(folder)
        flags = ("--name", name, "--resume", "--iterations", done + 1, "--json", *SMALL)
        run = cli("train", "league", *flags).json

        members = league.members_of(name)
        assert [m.id for m in members] == [f"{name}-v{n + 1}" for n in range(len(members))]
        assert [member.card for member in members][: len(before)] == before
        for member in members:
            member.verify()
        assert (run["members"], run["league_size"]) == ([members[-1].id], len(members) + 2)
        assert [line["iteration"] for line in metrics(tmp_path, name)] == list(range(1, done + 2))
        table = json.loads((folder.path / "pool.json").read_text())["table"]
        assert table["random"]["games"] >= 64
        new_state, new_replay = learner_state(folder)
        assert new_state["optimiser"]["state"][0]["step"] == new_state["steps"] > state["steps"]
        assert replay[-100:].tobytes() in new_replay.tobytes()
