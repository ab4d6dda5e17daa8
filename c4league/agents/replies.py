"""A batch's moves as plain `MoveReply` fields, which cost far less than the models would."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from c4league.agents.base import Evaluation
from c4league.game import bitboard
from c4league.game.bitboard import DRAW, PLAYING, Boards, Ints
from c4league.game.position import STATUSES, Position
from c4league.game.schemas import OUTCOMES

DECIMALS = 7  # All that a float32 holds.


def reply_fields(
    agent: str, positions: Sequence[Position], boards: Boards, evaluation: Evaluation, actions: Ints
) -> list[dict[str, Any]]:
    rules, size, line = positions[0].rules, len(boards), evaluation.line
    numbers = range(1, rules.columns + 1)
    rows = zip(
        range(size),
        positions,
        actions.tolist(),
        bitboard.statuses(rules, bitboard.after(rules, boards, actions)).tolist(),
        bitboard.legal_mask(rules, boards).tolist(),
        known(evaluation.values),
        known(evaluation.probabilities),
        known(evaluation.action_values),
        _listed(evaluation.visits, [0] * rules.columns, size),
        strict=True,
    )
    simulations, proven = (
        _listed(evaluation.simulations, 0, size),
        _listed(evaluation.proven, False, size),
    )
    return [
        {
            "agent": agent,
            "rules": rules.name,
            "column": action + 1,
            "action": action,
            "value": value,
            "columns": [
                {"column": column, "legal": room, "probability": share, "value": worth, "visits": n}
                for column, room, share, worth, n in zip(
                    numbers, legal, shares, worths, visits, strict=True
                )
            ],
            "moves": None if position.moves is None else f"{position.moves}{action + 1}",
            "status": STATUSES[status],
            "winning_cells": []
            if status in (PLAYING, DRAW)
            else position.play(action).winning_cells,
            "simulations": simulations[row],
            "line": line(row, action) if line else str(action + 1),
            "proven": OUTCOMES[round(value)] if proven[row] else None,
            "warnings": [],
        }
        for row, position, action, status, legal, value, shares, worths, visits in rows
    ]


def _listed(array: np.ndarray | None, otherwise: Any, size: int) -> Any:
    return [otherwise] * size if array is None else array.tolist()


def known(values: np.ndarray | float) -> Any:
    """Rounded, as Python's numbers or lists of them, with None for NaN."""
    rounded = np.asarray(values, np.float64).round(DECIMALS) + 0.0  # Adding 0 turns -0.0 into 0.0.
    missing = np.isnan(rounded)
    return (np.where(missing, np.array(None), rounded) if missing.any() else rounded).tolist()
