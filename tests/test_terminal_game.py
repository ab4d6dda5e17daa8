import io

import pytest

from c4league.game.notation import read_position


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
    assert read_position(moves).status == "second_wins"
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
