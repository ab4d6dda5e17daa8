import pyspiel
import pytest

from c4league.agents.negamax import action_scores
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, Rules
from tests.support import live_positions


def plain_score(state, action, depth):
    """Minimax on OpenSpiel's rules, with no pruning."""
    child = state.child(action)
    if child.is_terminal():
        return child.returns()[state.current_player()] * (
            state.get_game().max_game_length() + 1 - len(child.history())
        )
    if depth == 1:
        return 0
    return -max(plain_score(child, reply, depth - 1) for reply in child.legal_actions())


@pytest.mark.parametrize(
    ("rules", "depth", "plies"),
    [
        (USUAL, 1, range(42)),
        (USUAL, 2, range(42)),
        (USUAL, 4, range(8, 30)),
        (USUAL, 7, range(31, 38)),
        (Rules(8, 7), 3, range(8, 40)),
        (Rules(4, 5), 5, range(20)),
        (Rules(9, 9, 6), 3, range(40, 81)),
    ],
)
def test_scores_are_those_of_plain_minimax(rules, depth, plies):
    positions = live_positions(30, seed=depth, plies=plies, rules=rules)
    for position, scores in zip(
        positions, action_scores(rules, as_boards(positions), depth), strict=True
    ):
        state = pyspiel.load_game(rules.open_spiel).new_initial_state()
        for column in position.moves:
            state.apply_action(int(column) - 1)
        legal = state.legal_actions()
        assert scores[legal].tolist() == [plain_score(state, action, depth) for action in legal]
