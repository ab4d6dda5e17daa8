"""Plays as near the centre as it can."""

from typing import Any


def agent(observation: Any, configuration: Any) -> int:
    room = [action for action in range(configuration.columns) if not observation.board[action]]
    return min(room, key=lambda action: abs(action - configuration.columns // 2))
