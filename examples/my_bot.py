"""A Kaggle bot: it wins if it can, blocks if it must, and otherwise plays near the centre."""

import random


def wins(board: list[int], action: int, mark: int) -> bool:
    row = max(row for row in range(6) if not board[7 * row + action])

    def run(down: int, across: int) -> int:
        r, c, length = row + down, action + across, 0
        while 0 <= r < 6 and 0 <= c < 7 and board[7 * r + c] == mark:
            r, c, length = r + down, c + across, length + 1
        return length

    return any(run(d, a) + run(-d, -a) >= 3 for d, a in ((0, 1), (1, 0), (1, 1), (1, -1)))


def agent(observation, configuration) -> int:
    board = observation.board
    legal = [action for action in range(configuration.columns) if not board[action]]
    for mark in (observation.mark, 3 - observation.mark):
        for action in legal:
            if wins(board, action, mark):
                return action
    return min(legal, key=lambda action: abs(action - 3) + 2 * random.random())
