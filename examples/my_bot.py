"""A Kaggle bot: it wins if it can, blocks if it must, and otherwise plays near the centre."""

import random


def wins(board: list[int], action: int, mark: int, configuration) -> bool:
    rows, columns = configuration.rows, configuration.columns
    row = max(row for row in range(rows) if not board[columns * row + action])

    def run(down: int, across: int) -> int:
        r, c, length = row + down, action + across, 0
        while 0 <= r < rows and 0 <= c < columns and board[columns * r + c] == mark:
            r, c, length = r + down, c + across, length + 1
        return length

    longest = max(run(d, a) + 1 + run(-d, -a) for d, a in ((0, 1), (1, 0), (1, 1), (1, -1)))
    return longest >= configuration.inarow


def agent(observation, configuration) -> int:
    board, centre = observation.board, (configuration.columns - 1) / 2
    legal = [action for action in range(configuration.columns) if not board[action]]
    for mark in (observation.mark, 3 - observation.mark):
        for action in legal:
            if wins(board, action, mark, configuration):
                return action
    return min(legal, key=lambda action: abs(action - centre) + 2 * random.random())
