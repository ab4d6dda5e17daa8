"""Entrants, each in its real sandbox."""

import json
import os
import pickle
import re
import shlex
import shutil
import signal
import unicodedata
from pathlib import Path

import psutil
import pytest

import c4league
from c4league.arena import entering, tournament
from c4league.arena.ladder import rate_newcomer
from c4league.arena.stored_games import anyone, page_of_records, picking
from c4league.bots import files
from c4league.errors import BadRequest
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4league.names.entrants import EntrantSpec, name_from
from c4league.names.resolving import resolve
from tests.support import ROOT, publish_copy, training_of

SAMPLES = ROOT / "tests/bots/samples"
LEFTMOST = "def agent(obs):\n    return obs.board.index(0)\n"
RIGHTMOST = "def agent(obs):\n    return max(c for c in range(7) if not obs.board[c])\n"
CRASHES = "def agent(obs):\n    raise ValueError('no idea ' * 500)\n"
QUICK = ("--games", 2, "--no-bundled")


@pytest.fixture(autouse=True)
def _no_process_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


@pytest.fixture
def admit(cli, monkeypatch):
    """Enters bots from their source, without the time that trying and rating them takes."""
    league = League.open("checkpoints", bundled=False)
    monkeypatch.setattr(files.SandboxSpec, "examine", lambda _: files.Findings("none", []))

    def admit(**sources):
        for name, source in sources.items():
            Path("bot.py").write_text(source)
            entering.Entry(league, USUAL).take(entering.HandedIn(Path("bot.py"), name))
        return league

    return admit


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def stored_files():
    return {path: path.read_bytes() for path in Path("checkpoints").rglob("*") if path.is_file()}


def listed(cli, *flags):
    members = cli("members", "--no-bundled", "--json", *flags).json["members"]
    return {member["id"]: member for member in members}


def test_the_teachers_page_runs_as_it_is_written(cli):
    Path("examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs/for-teachers.md").read_text()
    commands = [shlex.split(line) for line in re.findall(r"^c4league (.*)", page, re.MULTILINE)]
    assert commands.pop() == ["serve"]
    entered, first, _, second, ladder, *_ = outcomes = [cli(*command) for command in commands]
    assert [outcome.status for outcome in outcomes] == [0] * 7
    assert re.search(r"Refused examples/class/chen.py: .*order.txt", entered.out)
    assert (entered.err.count("has no room"), len(lines_of("class.jsonl"))) == (1, 60)
    assert ("60 new games" in first.out, "40 new games" in second.out) == (True, True)
    assert ("ada-v2" in ladder.out, "ada-v1" in ladder.out) == (True, False)
    assert "ben-v1" in Path("class.html").read_text()
    assert "illegal_move" in {game.get("forfeit") for game in lines_of("ben-lost.jsonl")}
    assert lines_of("ada-mistakes.jsonl")

    members = {member.id: member for member in c4league.members("checkpoints")}
    assert members["ben-v1"].elo < members["ada-v1"].elo < members["ada-v2"].elo
    assert members["ada-v2"].elo_from_best_high < 0
    assert [members[name].entrant.latest for name in ("ada-v1", "ada-v2")] == [False, True]


def test_each_bot_of_a_folder_is_entered_or_refused_and_a_repeat_changes_nothing(cli):
    (upload := Path("class/Łukasz O'Neil_123_file")).mkdir(parents=True)
    shutil.copy(SAMPLES / "submission.tar.gz", upload)
    sources = {"broken.py": "def agent(:", "Zoë.py": LEFTMOST, "zoe.zip": "", "kim.ipynb": "{}"}
    sources |= {"starter.py": LEFTMOST, "notes.txt": "", ".DS_Store": ""}
    for name, source in sources.items():
        Path("class", name).write_text(source)
    reply = cli("enter", "class", "--each", *QUICK, "--json").json
    assert (reply["entered"], reply["skipped"]) == (
        ["lukasz-oneil_123_file-v1"],
        ["class/notes.txt"],
    )
    causes = {Path(each["path"]).name: each["cause"] for each in reply["refused"]}
    expected = {"broken.py": "SyntaxError", "kim.ipynb": "no .py file", "starter.py": "run's"}
    expected |= dict.fromkeys(("Zoë.py", "zoe.zip"), "would share the name zoe")
    assert {name: expected[name] in cause for name, cause in causes.items()} == dict.fromkeys(
        expected, True
    )
    assert reply["entrants"][0]["rated_games"] == 8

    before = stored_files()
    (upload / "submission.tar.gz").unlink()
    shutil.copytree(SAMPLES / "archive", upload, dirs_exist_ok=True)
    again = cli("enter", "class", "--each", *QUICK, "--json").json
    assert (again["entered"], again["unchanged"], stored_files()) == ([], reply["entered"], before)
    assert "add --each" in cli("enter", "class").refusal


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Zoë Smith (2)", "zoe-smith-2"),
        (unicodedata.normalize("NFD", "Zoë"), "zoe"),
        ("Søren_Weiß ", "soren_weiss"),
        ("my.bot.v2", "my-bot-v2"),
        ("李明", "bot-[0-9a-f]{6}"),
        ("Иван 2", "2-[0-9a-f]{6}"),
        ("caf\udce9", "caf-[0-9a-f]{6}"),
        ("()", "bot-[0-9a-f]{6}"),
        ("a" * 200, "a{49}-[0-9a-f]{6}"),
    ],
    ids=ascii,
)
def test_any_file_name_gives_an_id(text, name):
    assert re.fullmatch(name, name_from(text))
    assert name_from(text) != name_from(text + "王")


def test_a_name_that_only_looks_alike_is_no_new_version(cli, admit):
    league, entry = admit(), entering.Entry(admit(), USUAL)
    Path("Zoë.py").write_text(LEFTMOST)
    Path("zoe.py").write_text(RIGHTMOST)
    entry.take(entering.HandedIn(Path("Zoë.py")))
    assert "--name zoe" in cli("enter", "zoe.py").refusal
    assert league.entrant_ids() == ["zoe-v1"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lost.py"], "no file"),
        (["bot.py", "--name", "Ann Lee"], "as in ann-lee"),
        (["bot.py", "--name", "starter", "--no-bundled"], "training run's"),
        (["bot.py", "--each"], "takes a folder"),
        (["bot.py", "--spare-time", -1], "--spare-time"),
        (["bot.py", "--games", 0], "--games"),
        ([".", "--each", "--name", "ann"], "no --name"),
        ([".", "--name", "ann"], "the league is inside"),
        ([SAMPLES / "submission.tar.gz"], "with --name"),
    ],
)
def test_bad_input_enters_nothing(cli, arguments, cause):
    Path("bot.py").write_text(LEFTMOST)
    assert cause in cli("enter", *arguments).refusal
    assert stored_files() == {}


def test_versions_keep_their_ids_for_good_and_the_latest_is_the_last_not_retired(cli, admit):
    for source in (LEFTMOST, RIGHTMOST, LEFTMOST):
        league = admit(ann=source)
    assert (set(listed(cli)), set(listed(cli, "--latest"))) == ({"ann-v1", "ann-v2"}, {"ann-v2"})
    assert [agent.name for agent in tournament.everyone(league, USUAL)] == ["ann-v2", "random"]
    assert cli("retire", "ann-v[2-9]", "--json").json["ids"] == ["ann-v2"]
    assert listed(cli)["ann-v1"]["entrant"]["latest"]
    shutil.rmtree(league.entrant("ann-v2").folder)
    assert admit(ann=CRASHES).entrant_ids() == ["ann-v1", "ann-v3"]


def test_an_entrant_is_no_member(cli, admit):
    league = admit(ann=LEFTMOST)
    for command, cause in [
        (("alias", "live", "ann-v1"), "takes a member"),
        (("alias", "ann-v1", "starter-v1"), "taken"),
        (("alias", "ann-v2", "starter-v1"), "taken by an entrant"),
        (("export", "ann-v1", "--format", "onnx", "--out", "out.onnx"), "member"),
        (("move", "--agent", "ann-v1@100"), "only members take"),
        (("move", "--agent", "ann"), "answers to ann-v1"),
        (("move", "--agent", "ann-v1", "--rules", "5x4"), "5x4"),
        (("move", "--agent", "best", "--no-bundled"), "no members"),
        (("move", "--agent", league.entrant("ann-v1").code), "only in a sandbox"),
    ]:
        assert cause in cli(*command).refusal
    with pytest.raises(BadRequest, match="taken by an entrant"):
        league.publish(training_of("ann"), print)


def test_it_plays_its_frozen_code_wherever_it_is_named_until_that_is_altered(cli, admit):
    league = admit(ann=RIGHTMOST)
    Path("bot.py").unlink()
    spec = resolve(" Ann-v1", league)
    assert (type(spec), spec.member, pickle.loads(pickle.dumps(spec))) == (EntrantSpec, None, spec)
    with c4league.load_agent("ann-v1", "checkpoints", names_only=True) as bot:
        assert bot.move("44").column == 7
    (spec.path / "main.py").write_text(LEFTMOST)
    assert "altered" in cli("move", "--agent", "ann-v1").refusal
    reply = cli("tournament", "ann-v1", "random", "negamax-1", *QUICK, "--json").json
    assert (list(reply["left_out"]), reply["games_played"]) == (["ann-v1"], 2)
    assert admit(ann=RIGHTMOST).entrant_ids() == ["ann-v1", "ann-v2"]


def test_forfeits_are_stored_and_each_fault_is_printed_once(cli, admit):
    league = admit(ann=LEFTMOST, bob=CRASHES)
    command = ("tournament", "--games", 4, "--no-bundled", "--json", "--records")
    first, again = cli(*command, "first"), cli(*command, "again")
    assert first.json["forfeits"] == {"bob-v1": 8}
    assert again.json == first.json | {"games_played": 0}
    assert [each.err.count("bob-v1 crashed") for each in (first, again)] == [1, 1]
    played, stored = lines_of("first"), lines_of("again")
    fields = ("first", "second", "moves", "status", "opening", "forfeit")
    assert [[*map(game.get, fields)] for game in played] == [[*map(g.get, fields)] for g in stored]
    assert all(len(game.get("forfeit_message", "")) <= 400 for game in stored)
    record = listed(cli)["bob-v1"]["entrant"]
    assert [record[name] for name in ("wins", "draws", "losses", "forfeits")] == [0, 0, 8, 8]
    picks = picking(["bob-v1"], league, USUAL), anyone
    assert page_of_records(league, USUAL, picks, "forfeit", range(1)).total == 8
    assert listed(cli)["ann-v1"]["entrant"]["forfeits"] == 0


def test_another_clock_or_other_openings_play_again(cli, admit):
    admit(ann=LEFTMOST)
    for flags, games in [((), 2), ((), 0), (("--spare-time", 5), 2), (("--openings", "none"), 2)]:
        assert cli("tournament", *QUICK, *flags, "--json").json["games_played"] == games


def test_a_tournament_goes_on_after_ctrl_c(cli, admit, monkeypatch, capsys):
    league, store = admit(ann=LEFTMOST, bob=RIGHTMOST), tournament.store_and_challenge

    def store_and_interrupt(*arguments):
        store(*arguments)
        monkeypatch.setattr(tournament, "store_and_challenge", store)
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr("c4league.runtime.cluster.cores", lambda: 1)
    monkeypatch.setattr(tournament, "store_and_challenge", store_and_interrupt)
    with pytest.raises(SystemExit, match="130"):
        cli("tournament", *QUICK)
    assert "goes on" in capsys.readouterr().err
    assert len(league.entries("matches")) == 1
    assert cli("tournament", *QUICK, "--json").json["games_played"] == 4


def test_rating_games_that_were_cut_short_are_finished(cli, admit, monkeypatch):
    admit(ann=LEFTMOST)
    cli("match", "ann-v1", "random", "--games", 2)
    monkeypatch.setattr(entering, "MATCH_SECONDS", 1e-9)  # So it is a slow bot.
    reply = cli("enter", "bot.py", "--name", "ann", "--no-bundled", "--json").json
    assert (reply["unchanged"], reply["entrants"][0]["rated_games"]) == (["ann-v1"], 8)


def test_a_bot_that_keeps_its_board_plays_varied_games_from_the_empty_one(cli):
    done = cli("enter", SAMPLES / "own_board.py", "--games", 4)
    assert "start from the empty board" in done.out
    cli("games", "own_board-v1", "--out", "games")
    games = lines_of("games")
    assert (len(games), {(game["opening"], game.get("forfeit")) for game in games}) == (
        20,
        {(0, None)},
    )
    assert not any(name.endswith("@0") for g in games for name in (g["first"], g["second"]))
    before = stored_files()
    forced = cli("match", "own_board-v1", "random", "--games", 2, "--openings", "random")
    assert ("aren't stored" in forced.err, stored_files()) == (True, before)


def test_a_file_that_does_not_load_stops_no_tournament(cli):
    Path("broken.py").write_text("def agent(:")
    bots = (SAMPLES / "archive", SAMPLES / "submission.tar.gz", "broken.py")
    done = cli("tournament", *bots, *QUICK, "--openings", "none", "--json")
    assert (list(done.json["left_out"]), done.json["games_played"]) == (["broken.py"], 2)
    assert (done.err.count("SyntaxError"), done.json["forfeits"]) == (1, {})
    assert "SyntaxError" in cli("tournament", "broken.py", "random").refusal


def test_a_new_member_plays_no_entrant_even_one_that_is_rated(cli, admit, champion):
    league = admit(ann=LEFTMOST)
    cli("match", "ann-v1", "random", "--games", 2)
    member = publish_copy(league, "toy", champion)
    assert rate_newcomer(league, member) == member.id
    assert listed(cli)["ann-v1"]["rated_games"] == 2
