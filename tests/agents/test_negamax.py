import pyspiel
import pytest

from c4league.agents.negamax import action_scores
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from tests.support import live_positions


def plain_score(state, action, depth):
    """Minimax on OpenSpiel's rules, with no pruning."""
    child = state.child(action)
    if child.is_terminal():
        return child.returns()[state.current_player()] * (43 - len(child.history()))
    if depth == 1:
        return 0
    return -max(plain_score(child, reply, depth - 1) for reply in child.legal_actions())


@pytest.mark.parametrize(
    ("depth", "plies"), [(1, range(42)), (2, range(42)), (4, range(8, 30)), (7, range(31, 38))]
)
def test_scores_are_those_of_plain_minimax(depth, plies):
    positions = live_positions(30, seed=depth, plies=plies)
    for position, scores in zip(
        positions, action_scores(USUAL, as_boards(positions), depth), strict=True
    ):
        state = pyspiel.load_game("connect_four").new_initial_state()
        for column in position.moves:
            state.apply_action(int(column) - 1)
        legal = state.legal_actions()
        assert scores[legal].tolist() == [plain_score(state, action, depth) for action in legal]
