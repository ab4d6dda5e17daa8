import functools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import c4league
from c4league.agents.kinds import MemberSpec, RandomSpec
from c4league.errors import BadRequest, MemberUnloadable, UnknownAgent
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.card import LEVEL_NAMES
from c4league.league.checkpoint import load_network
from c4league.league.contents import BUNDLED_FOLDER, bundled_paths
from c4league.league.matches import Match, Pair, store_match
from c4league.league.store import League
from c4league.league.titles import award_title
from c4league.names.levels import STYLES
from c4league.runtime.files import temporary_beside
from tests.support import (
    bundled_league,
    live_positions,
    publish_copy,
    publish_untrained,
    training_of,
)

OPEN_WITH_BARE_RLLIB = """
import json, sys
import numpy as np
from ray.rllib.policy.policy import Policy
policies = [Policy.from_checkpoint(folder) for folder in sys.argv[1:]]
print(json.dumps([[int(p.compute_single_action(o, explore=False)[0]) for o in np.float32(seen)]
                  for p, seen in zip(policies, json.load(sys.stdin))]))
"""
QUICKLY = "import atexit, gc; gc.disable(); atexit.register(gc.freeze)\n"
TF2_LINES = 'import os; os.environ["TF_USE_LEGACY_KERAS"] = "1"\nimport tensorflow\n'
WITHOUT_TF = 'import sys; sys.modules["tensorflow"] = None  # As if it were not installed.\n'


@pytest.mark.parametrize(
    ("framework", "first_lines"), [("torch", WITHOUT_TF), ("tf2", TF2_LINES)], ids=["torch", "tf2"]
)
@pytest.mark.slow
def test_bundled_members_open_with_bare_rllib_and_give_our_moves(framework, first_lines, tmp_path):
    members = [m for m in bundled_league().members() if m.card.framework == framework]
    positions = {member: live_positions(60, rules=member.rules) for member in members}
    script = QUICKLY + first_lines + OPEN_WITH_BARE_RLLIB
    done = subprocess.run(
        [sys.executable, "-c", script, *(member.folder for member in members)],
        input=json.dumps(
            [to_observations(m.rules, as_boards(positions[m])).tolist() for m in members]
        ),
        capture_output=True,
        text=True,
        check=True,
        cwd=tmp_path,
        env={"HOME": str(tmp_path)},
    )
    ours = [[r.action for r in c4league.load_agent(m.id).answer(positions[m])] for m in members]
    assert members
    assert json.loads(done.stdout.splitlines()[-1]) == ours


def test_the_bundled_league_is_small_whole_and_free_of_paths():
    files = [f for path in bundled_paths() for f in (path.iterdir() if path.is_dir() else [path])]
    assert sum(file.stat().st_size for file in files) < 45e6
    for file in files:
        assert file.suffix in (".json", ".msgpck")
        assert not any(part in file.read_bytes() for part in (b"/tmp/", b"/home/", b"/root/"))


def test_in_a_clone_each_member_is_listed_once():
    bundled = bundled_league().ids()
    assert [name for name in League.open(BUNDLED_FOLDER).ids() if name in bundled] == bundled
    assert not set(bundled) & set(League.open(BUNDLED_FOLDER, bundled=False).ids())


def test_numbers_come_from_the_folder_even_when_runs_publish_at_once(league):
    first = publish_untrained(league)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(functools.partial(publish_copy, league, "toy"), [first] * 16))
    assert {member.id for member in league.members()} == {f"toy-v{n}" for n in range(1, 18)}
    for member in league.members():
        member.verify()


def test_a_new_member_never_takes_a_bundled_id(league, champion):
    assert publish_copy(league, champion.card.run, champion).id not in bundled_league().ids()


def test_publishing_clears_what_a_killed_publisher_left_long_ago(league):
    old, recent = (temporary_beside(league.folder / "toy") for _ in range(2))
    for folder in (old, recent):
        folder.mkdir(parents=True)
    os.utime(old, (0, 0))
    publish_untrained(league)
    assert (old.exists(), recent.exists()) == (False, True)


def test_a_failed_publish_leaves_nothing(league):
    def write_half(folder):
        (folder / "policy_state.msgpck").write_bytes(b"half")
        raise OSError("no space left")

    with pytest.raises(OSError, match="no space"):
        league.publish(training_of("toy"), write_half)
    assert list(league.folder.iterdir()) == []


def _flip_a_byte(folder):
    data = bytearray((folder / "policy_state.msgpck").read_bytes())
    data[len(data) // 2] ^= 1
    (folder / "policy_state.msgpck").write_bytes(data)


def _later_format(folder):
    card = json.loads((folder / "member.json").read_text())
    (folder / "member.json").write_text(json.dumps(card | {"format": 99}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (_flip_a_byte, "policy_state.msgpck has been altered"),
        (
            lambda folder: (folder / "policy_state.msgpck").unlink(),
            "policy_state.msgpck is missing",
        ),
        (lambda folder: (folder / "policy_state.pkl").touch(), "policy_state.pkl is not listed"),
        (lambda folder: (folder / "member.json").unlink(), "member.json is missing"),
        (lambda folder: (folder / "member.json").write_text("{"), "not a valid card"),
        (_later_format, "upgrade"),
    ],
)
def test_a_damaged_member_is_refused_by_name(league, damage, cause):
    damage(publish_untrained(league).folder)
    with pytest.raises(MemberUnloadable, match=f"member toy-v1 .*{cause}"):
        load_network(league.member("toy-v1"))


def test_stray_files_and_a_card_saved_on_windows_are_harmless(league):
    member = publish_untrained(league)
    expected = c4league.load_agent("toy-v1", league.folder).move("44")
    for name in (".DS_Store", "._policy_state.msgpck", "notes.txt"):
        (member.folder / name).write_text("x")
    card = member.folder / "member.json"
    card.write_bytes(b"\xef\xbb\xbf" + card.read_bytes().replace(b"\n", b"\r\n"))
    moved = shutil.move(league.folder, league.folder.with_name("moved"))
    assert c4league.load_agent("toy-v1", moved).move("44") == expected


def test_an_unknown_name_gets_the_nearest(league):
    publish_untrained(league, "mine")
    with pytest.raises(UnknownAgent, match="nearest: mine-v1"):
        league.member("mien-v1")


@pytest.mark.parametrize("kept", ["_ids", "matches", "titles"])
def test_a_deleted_members_id_is_never_given_again(league, kept):
    """Earlier releases wrote no `_ids`."""
    member = publish_copy(league, "toy", source := bundled_league().member("ppo-v1"))
    award_title(league, member, won_from=None)
    pairs = [Pair("1212121", "1212121", 2, 0)]
    store_match(
        league, Match(a=MemberSpec(member).side, b=RandomSpec(USUAL).side, seed=0, pairs=pairs)
    )
    for path in league.folder.iterdir():
        if path.name != kept:
            shutil.rmtree(path)
    with pytest.raises(BadRequest, match="toy-v1 is taken"):
        league.require_unused("toy-v1")
    assert publish_copy(league, "toy", source).id == "toy-v2"


def test_other_weights_copied_over_an_id_are_never_answered_from_a_cache(league, tmp_path):
    other = League.open(tmp_path / "other", bundled=False)
    for seed, each in enumerate((league, other)):
        publish_untrained(each, seed=seed)
    old, new = (c4league.load_agent("toy-v1", each.folder).move("44") for each in (league, other))
    shutil.copytree(other.folder, league.folder, dirs_exist_ok=True)
    assert c4league.load_agent("toy-v1", league.folder).move("44") == new != old


def test_no_new_member_takes_a_name_that_means_something_else(league):
    assert set(map(str.lower, STYLES)) == LEVEL_NAMES
    for name in (*LEVEL_NAMES, "best", "random", "mcts", "negamax-4", "matches"):
        with pytest.raises(BadRequest, match="reserved"):
            league.require_unused(name)


@pytest.mark.parametrize("name", ["perfect", "club"])
def test_a_stored_member_with_a_levels_name_answers_to_its_prefix(league, name):
    copy = publish_copy(league, "copy", bundled_league().member("ppo-v1"))
    card = copy.card.model_copy(update={"id": name})
    (copy.folder.rename(league.folder / name) / "member.json").write_text(card.model_dump_json())

    def load(text):
        return c4league.load_agent(text, league.folder)

    assert load(name).spec == c4league.load_agent(name).spec
    assert load(f"Member:{name}@5").move("44").agent == f"member:{name}@5"
    with pytest.raises(BadRequest, match=f"that id is member:{name}@5"):
        load(f"{name}@5")
    assert load("member:ppo-v1").name == "ppo-v1@0"
    league.retire(f"member:{name}")
    assert league.retired() == {name}


@pytest.mark.parametrize("run", ['"\\ud800"', "[" * 100_000], ids=["surrogate", "deep"])
def test_a_card_that_is_not_sound_json_is_refused_by_name(league, champion, run):
    card = publish_copy(league, "odd", champion).folder / "member.json"
    card.write_text(card.read_text().replace('"odd"', run))
    with pytest.raises(MemberUnloadable, match=r"member\.json is not a valid card"):
        league.member("odd-v1")
