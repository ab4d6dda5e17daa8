"""What `import c4league` gives a program."""

import re
import subprocess
import sys

import pytest

import c4league
from c4league.errors import BadPosition, BadRequest, GameOver, UnknownAgent
from c4league.game.rules import USUAL, Rules
from tests.support import ROOT, bundled_league, publish_untrained


def test_importing_the_package_loads_nothing_heavy():
    program = "import c4league, sys; print({'numpy', 'pydantic', 'numba', 'ray'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
    assert all(hasattr(c4league, name) and name in dir(c4league) for name in c4league.__all__)


def test_a_game_is_played_to_its_end_from_moves_or_from_a_board():
    before = c4league.position("d1 e1 d2 e2 d3 e3")
    assert (before.moves, before.to_move, before.status) == ("454545", 1, "playing")
    for game in (before, c4league.position(board=before.board)):
        assert c4league.load_agent("negamax-2").move(game).column == 4
        won = game.play(4)
        assert (won.status, won.legal_columns) == ("first_wins", [])
        assert won.winning_cells == ["d1", "d2", "d3", "d4"]
    for column, cause in ((0, "1 to 7"), ("2", "1 to 7"), (1, "full")):
        with pytest.raises(BadPosition, match=cause):
            c4league.position("111111").play(column)


def test_many_moves_are_each_the_move_that_it_would_get_alone():
    player, games = c4league.load_agent("negamax-2"), ["", "4453", c4league.position("111111")]
    assert player.move_many(games, seed=3) == [player.move(game, seed=3) for game in games]
    with pytest.raises(GameOver, match=r"games\[1\]: the game is over"):
        player.move_many(["4", "1212121"])
    with pytest.raises(BadRequest, match="a list"):
        player.move_many("4453")


def test_an_analysis_finds_the_missed_win():
    last = c4league.analyse("1212127", "negamax-2").moves[-1]
    assert (last.column, last.best_column, last.mistake) == (7, 1, True)
    with pytest.raises(UnknownAgent):
        c4league.analyse("44", "bot.py", names_only=True)


def test_members_and_levels_are_the_leagues(tmp_path):
    members = c4league.members(tmp_path)
    usual = {member.id for member in bundled_league().members(USUAL)}
    assert ({m.id for m in members}, members[0].best) == (usual, True)
    assert c4league.members(tmp_path, bundled=False) == []
    elos = [level.elo for level in c4league.levels(tmp_path)]
    assert len(elos) > 1
    assert elos == sorted(elos)


def test_functions_of_either_kind_play_a_match(tmp_path):
    seen = set()

    def leftmost(game):
        seen.add(game.moves)
        return game.legal_columns[0]

    def kaggles_leftmost(observation, configuration):
        return observation.board.index(0) % configuration["columns"]

    ours, kaggles = (
        c4league.match(side, lambda game: game.legal_columns[-1], 10, league=tmp_path)
        for side in (leftmost, kaggles_leftmost)
    )
    assert (ours.a, ours.games, ours.forfeits.a, ours.forfeits.b) == ("leftmost", 10, 0, 0)
    assert [game.moves for game in ours.records] == [game.moves for game in kaggles.records]
    assert seen == {
        game.moves[:ply]
        for game in ours.records
        for ply in range(game.opening, len(game.moves))
        if (game.first, game.second)[ply % 2] == "leftmost"
    }
    assert list(tmp_path.iterdir()) == []


def test_a_functions_fault_is_a_forfeit(caplog):
    result = c4league.match("random", lambda game: 1 / 0, 2)
    assert (result.wins, result.forfeits.b) == (2, 2)
    assert "1 / 0" in result.records[0].forfeit_traceback
    assert caplog.text.count("Traceback") == 1
    message = c4league.match(lambda game: 0, "random", 2).records[0].forfeit_message
    assert "returned 0, but columns are 1 to 7" in message
    with pytest.raises(BadRequest, match="must take"):
        c4league.match(lambda a, b, c: 1, "random")


def test_a_game_keeps_its_rules_beside_games_of_others():
    small, large = c4league.position("11", rules="5x4"), c4league.position("i1", rules="9x9x6")
    assert (large.play(9).moves, large.play(9).rules, len(large.board)) == ("99", "9x9x6", 9)
    assert c4league.position(board=large.board, rules="9x9x6").play(9).board == large.play(9).board
    assert c4league.solve(small).columns == c4league.solve("11", rules="5x4").columns
    assert c4league.solve(rules="5x4").outcome == "draw"
    assert c4league.analyse(small, "perfect").rules == "5x4"
    assert len(c4league.load_agent("negamax-2", rules="5x4").move(small).columns) == 5
    for call in (
        lambda: c4league.load_agent("random").move(small),
        lambda: c4league.solve(small, rules="7x6"),
        lambda: c4league.analyse(small, "starter-v1"),
    ):
        with pytest.raises(BadRequest, match=r"for 5x4, but .* for 7x6"):
            call()
    with pytest.raises(BadPosition, match="1 to 5"):
        small.play(6)


def test_a_member_implies_its_rules_for_a_function_too(league):
    member, seen = publish_untrained(league, rules=Rules(5, 4)), set()

    def kaggles(observation, configuration):
        seen.add((len(observation.board), *map(configuration.get, ("columns", "rows", "inarow"))))
        return observation.board.index(0)

    result = c4league.match(kaggles, member.id, 2, league=league.folder)
    assert (result.rules, result.forfeits.a, seen) == ("5x4", 0, {(20, 5, 4, 4)})
    assert [each.id for each in c4league.members(league.folder, rules="5x4")] == [member.id]
    assert c4league.levels(league.folder, rules="5x4")
    message = c4league.match(lambda game: 6, "random", 2, rules="5x4").records[0].forfeit_message
    assert "returned 6, but columns are 1 to 5" in message


def test_the_examples_of_the_docs_run(capsys):
    page = (ROOT / "docs/library.md").read_text().replace("best@200", "negamax-2")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    game, match = (line.split() for line in capsys.readouterr().out.splitlines())
    assert c4league.position(game[1]).status == game[0] != "playing"
    assert sum(map(int, match[:3])) == 20


def test_a_league_that_was_named_must_exist_to_be_read(cli):
    for call in (
        c4league.members,
        c4league.levels,
        lambda league: c4league.load_agent("best", league),
        lambda league: c4league.analyse("44", league=league),
        lambda league: c4league.match("random", "negamax-1", 2, league=league),
    ):
        with pytest.raises(c4league.errors.BadRequest, match="the league tpyo doesn't exist"):
            call("tpyo")
    for words in ("members --no-bundled", "levels"):
        assert "tpyo doesn't exist" in cli(*words.split(), "--league", "tpyo").refusal
        assert cli(*words.split()).status == 0
