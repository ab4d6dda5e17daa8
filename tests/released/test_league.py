"""Members, matches and titles that a release stored, and programs written against it."""

import subprocess
import sys

import c4league
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4league.league.titles import title_holder
from tests.released.support import RATINGS, answers, assert_keeps, each_release, unpack
from tests.released.write import GAMES, commands, flags_of

RATE_ENDS = {"rate_low", "rate_high"}  # A board and its mirror image are now one trial.
BUNDLED = [
    *(f"starter-v{number}" for number in (1, 3, 82, 86, 90, 92, 94, 98, 105, 110)),
    *("ppo-v1", "ppo-v38", "ppo-tf2-v3", "starter-sac-v2"),
]


@each_release
def test_each_kind_of_member_gives_the_moves_that_it_gave(tmp_path, release):
    league = unpack(tmp_path, release) / "checkpoints"
    for member, then in answers(release)["moves"].items():
        player = c4league.load_agent(member, league, bundled=False)
        assert_keeps([player.move(game).model_dump() for game in GAMES], then)


def test_the_bundled_members_keep_their_names(tmp_path):
    league = League.open(tmp_path)
    for name in BUNDLED:
        league.member(name).verify()


@each_release
def test_its_title_and_its_retired_member_stand(tmp_path, release):
    league = League.open(unpack(tmp_path, release) / "checkpoints", bundled=False)
    (best,) = (m["id"] for m in answers(release)["commands"]["members"]["members"] if m["best"])
    assert (title_holder(league, USUAL).id, league.retired()) == (best, {"torch-v1"})


def by_name(reply):
    """Corrected ratings may change the order."""
    for field, key in (("members", "id"), ("ratings", "agent")):
        if field in reply:
            return reply | {field: {row[key]: row for row in reply[field]}}
    return reply


@each_release
def test_each_command_gives_what_it_gave_from_all_the_stored_games(cli, tmp_path, caplog, release):
    unpack(tmp_path, release)
    for words, then in answers(release)["commands"].items():
        now = cli(*words.split(), "--json", "--no-bundled").json
        refitted = words.startswith(("members", "tournament"))
        assert_keeps(by_name(now), by_name(then), but=RATINGS if refitted else RATE_ENDS)
    assert caplog.text == ""


@each_release
def test_every_flag_is_still_taken(release):
    for name, flags in answers(release)["flags"].items():
        assert set(flags) <= set(flags_of(commands()[name])), name


def test_the_errors_come_with_the_package():
    script = "import c4league; print(c4league.errors.LeagueError.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "LeagueError\n"
