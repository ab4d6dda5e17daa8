"""A batch's moves as plain `MoveReply` fields, which cost far less than the models would."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from c4league.agents.base import Evaluation
from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS, DRAW, PLAYING, Boards, Ints
from c4league.game.position import STATUSES, Position

DECIMALS = 7  # All that a float32 holds.
_COLUMN_NUMBERS = range(1, COLUMNS + 1)


def reply_fields(
    agent: str, positions: Sequence[Position], boards: Boards, evaluation: Evaluation, actions: Ints
) -> list[dict[str, Any]]:
    rows = zip(
        positions,
        actions.tolist(),
        bitboard.statuses(bitboard.after(boards, actions)).tolist(),
        bitboard.legal_mask(boards).tolist(),
        known(evaluation.values),
        known(evaluation.probabilities),
        known(evaluation.action_values),
        strict=True,
    )
    return [
        {
            "agent": agent,
            "column": action + 1,
            "action": action,
            "value": value,
            "columns": [
                {"column": column, "legal": room, "probability": share, "value": worth}
                for column, room, share, worth in zip(
                    _COLUMN_NUMBERS, legal, shares, worths, strict=True
                )
            ],
            "moves": None if position.moves is None else f"{position.moves}{action + 1}",
            "status": STATUSES[status],
            "winning_cells": []
            if status in (PLAYING, DRAW)
            else position.play(action).winning_cells,
            "warnings": list(position.warnings),
        }
        for position, action, status, legal, value, shares, worths in rows
    ]


def known(values: np.ndarray | float) -> Any:
    """Rounded, as Python's numbers or lists of them, with None for NaN."""
    rounded = np.asarray(values, np.float64).round(DECIMALS) + 0.0  # Adding 0 turns -0.0 into 0.0.
    missing = np.isnan(rounded)
    return (np.where(missing, np.array(None), rounded) if missing.any() else rounded).tolist()
