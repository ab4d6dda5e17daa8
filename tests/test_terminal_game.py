import io

import pytest

from c4league.commands import terminal_game
from c4league.game.notation import read_position
from c4league.game.rules import USUAL, Rules
from tests.support import publish_untrained


@pytest.fixture
def play(cli, monkeypatch):
    def run(typed, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed.split(",")) + "\n"))
        outcome = cli("play", *flags)
        assert (outcome.status, outcome.err) == (0, "")
        return outcome.out, outcome.out.splitlines()[-1].removeprefix("Moves: ")

    return run


def test_a_game_ends_with_its_result_and_moves(play):
    out, moves = play(",".join("1111111222222233333335555555"))
    assert read_position(USUAL, moves).status == "second_wins"
    assert out.splitlines()[-2].endswith("@1000 wins.")
    assert out[out.rindex("plays column") :].count("[O]") >= 4


def test_wrong_entries_ask_again_and_undo_takes_back_a_turn(play):
    out, moves = play("u,,8,44,four, H ,1,undo,2,Q,3", "--agent", "best@0")
    assert out.count("isn't a move") == 4
    assert "nothing to undo" in out
    assert "Hint: column 4." in out
    assert (len(moves), moves[0]) == (2, "2")


def test_a_full_column_asks_again_and_the_end_of_input_is_clean(play):
    out, moves = play("4,4,4,4,4,4", "--second")
    assert "Column 4 is full." in out
    assert "unfinished" in out
    assert moves.startswith("44")
    assert moves.count("4") == 6


def test_a_level_plays_and_hints_come_with_their_proof(play, cli):
    out, _ = play("h,4,h,q", "--level", "Perfect")
    assert "against perfect~1" in out
    assert out.count("It wins") == 2
    assert "With best play you lose." in play("h,q", "--level", "perfect", "--second")[0]
    assert "against beginner" in play("q", "--level", "BEGINNER")[0]
    assert "not both" in cli("play", "--level", "club", "--agent", "random").refusal


def test_the_game_fits_another_board(play):
    out, moves = play("6,5,q", "--rules", "5x4", "--agent", "random")
    assert "'6' isn't a move. Type a column from 1 to 5" in out
    assert "|\n".join(["| .  .  .  .  . "] * 4) + "|\n  1  2  3  4  5 \n" in out
    assert moves[0] == "5"
    assert "Hint: column 3. It draws." in play("h,q", "--rules", "5x4", "--agent", "random")[0]
    assert "It takes six in a row" in play("q", "--rules", "9x9x6", "--agent", "random")[0]


def test_a_hint_that_is_not_proven_in_time_is_a_members_estimate(play, league, monkeypatch):
    monkeypatch.setattr(terminal_game, "HINT_SECONDS", 0.01)
    flags = ("--rules", "8x7", "--agent", "random", "--league", league.folder, "--no-bundled")
    assert "No hint: nothing was proven in time" in play("h,q", *flags)[0]
    publish_untrained(league, rules=Rules(8, 7))
    assert "toy-v1@400's estimate, and no proof" in play("h,q", *flags)[0]
