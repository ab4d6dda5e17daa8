"""Members, matches and titles that a release stored, and programs written against it."""

import subprocess
import sys

import pytest

import c4league
from c4league.league.store import League
from c4league.league.titles import title_holder
from tests.released.support import RATINGS, answers, assert_keeps, unpack
from tests.released.write import GAMES, MEMBERS, commands, flags_of

BUNDLED = [
    *(f"starter-v{number}" for number in (1, 3, 82, 86, 90, 92, 94, 98)),
    *("ppo-v1", "ppo-v38", "ppo-tf2-v3", "starter-sac-v2"),
]


@pytest.mark.parametrize(
    "member", [pytest.param(m, marks=[pytest.mark.slow] * (m == "tf2-v1")) for m in MEMBERS]
)
def test_each_kind_of_member_gives_the_moves_that_it_gave(tmp_path, member):
    player = c4league.load_agent(member, unpack(tmp_path) / "checkpoints", bundled=False)
    assert_keeps([player.move(game).model_dump() for game in GAMES], answers()["moves"][member])


def test_the_bundled_members_keep_their_names(tmp_path):
    league = League.open(tmp_path)
    for name in BUNDLED:
        league.member(name).verify()


def test_its_title_and_its_retired_member_stand(tmp_path):
    league = League.open(unpack(tmp_path) / "checkpoints", bundled=False)
    assert (title_holder(league).id, league.retired()) == ("search-v1", {"torch-v1"})


def by_name(reply):
    """Corrected ratings may change the order."""
    for field, key in (("members", "id"), ("ratings", "agent")):
        if field in reply:
            return reply | {field: {row[key]: row for row in reply[field]}}
    return reply


def test_each_command_gives_what_it_gave_from_all_of_the_stored_games(cli, tmp_path, caplog):
    unpack(tmp_path)
    for words, then in answers()["commands"].items():
        now = cli(*words.split(), "--json", "--no-bundled").json
        refitted = words.startswith(("members", "tournament"))
        assert_keeps(by_name(now), by_name(then), but=RATINGS if refitted else ())
    assert caplog.text == ""


def test_every_flag_is_still_taken():
    for name, flags in answers()["flags"].items():
        assert set(flags) <= set(flags_of(commands()[name])), name


def test_the_errors_come_with_the_package():
    script = "import c4league; print(c4league.errors.LeagueError.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "LeagueError\n"
