import errno
import json
import resource
from pathlib import Path

import pytest

from c4league.runtime import files

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture
def full_league(tmp_path, monkeypatch):
    """Each write inside it goes to /dev/full, which fails as a full disk does."""
    folder, beside = tmp_path / "full", files.temporary_beside

    def temporary(path):
        place = beside(path)
        if folder in place.parents:
            place.symlink_to("/dev/full")
        return place

    monkeypatch.setattr(files, "temporary_beside", temporary)
    return ("--league", folder, "--no-bundled", "--games", 4, "--json")


def test_a_failed_write_names_the_real_file_and_keeps_the_old_one(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as caught:
            files.write_atomically(path, "too long")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_match_that_the_league_has_no_room_for_is_printed_and_recorded(cli, full_league):
    done = cli("match", "random", "negamax-1", "--records", "games", *full_league)
    assert (done.status, json.loads(done.out)["games"]) == (1, 4)
    assert len(Path("games").read_text().splitlines()) == 4
    assert f"{full_league[1]}/matches/" in done.err
    assert done.err.endswith(".json: No space left on device\n")


def test_a_tournament_that_the_league_has_no_room_for_is_played_out(cli, full_league):
    agents = ("random", "negamax-1", "negamax-2")
    done = cli("tournament", *agents, "--report", "report", *full_league)
    assert (done.status, done.err.count("\n"), "nor 2 more" in done.err) == (1, 1, True)
    assert "negamax-2" in Path("report").read_text()
    assert json.loads(done.out) == cli("tournament", *agents, *full_league[2:]).json


@pytest.mark.parametrize("command", [("match", "--records"), ("tournament", "--report")])
def test_games_are_stored_and_printed_when_their_own_file_has_no_room(cli, command):
    done = cli(*command, "/dev/full", "random", "negamax-1", "--games", 4, "--no-bundled")
    assert (done.status, "negamax-1" in done.out) == (1, True)
    assert done.err == "c4league: can't write /dev/full: No space left on device\n"
    assert len(list(Path("checkpoints/matches").iterdir())) == 1
