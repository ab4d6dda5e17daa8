"""Needs a file that wasn't handed in, so it doesn't load."""

from pathlib import Path
from typing import Any

ORDER = [int(word) for word in Path("order.txt").read_text().split()]


def agent(observation: Any, configuration: Any) -> int:
    return next(action for action in ORDER if not observation.board[action])
