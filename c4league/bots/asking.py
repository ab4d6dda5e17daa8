"""What a bot is told, in the form of Kaggle's ConnectX, and what its answer may be."""

import functools
from typing import Any

from c4league.bots.programs.calling import LONGEST_ERROR, LONGEST_TRACEBACK
from c4league.errors import Forfeit
from c4league.game.position import Position
from c4league.game.rules import Rules
from c4league.runtime.printable import printable

_KAGGLES_OTHER_SETTINGS = {"episodeSteps": 1000, "runTimeout": 1200, "agentTimeout": 60}


def observation_of(position: Position, spare: float) -> dict[str, Any]:
    occupied, ply = position.occupied, position.ply
    first = position.mover ^ occupied * (ply % 2)
    return {
        "board": [
            (1 if first & cell else 2) if occupied & cell else 0 for cell in _cells(position.rules)
        ],
        "mark": 1 + ply % 2,
        "step": ply,
        "remainingOverageTime": _plain(spare),
    }


def configuration_for(rules: Rules, move_time: float) -> dict[str, Any]:
    """Kaggle's schema wants a whole `timeout`. Rounded up, a bot could plan to be late."""
    board = {"rows": rules.rows, "columns": rules.columns, "inarow": rules.in_a_row}
    return board | {"actTimeout": _plain(move_time), "timeout": max(1, int(move_time))}


def full_configuration(rules: Rules, move_time: float) -> dict[str, Any]:
    return configuration_for(rules, move_time) | _KAGGLES_OTHER_SETTINGS


def crash(what: str, report: dict[str, str]) -> Forfeit:
    fault = Forfeit(f"{what}: {printable(report['error'][: 2 * LONGEST_ERROR])}")
    lines = report.get("traceback", "")[-LONGEST_TRACEBACK:].split("\n")
    fault.traceback = "\n".join(map(printable, lines))
    return fault


def legal_action(name: str, answer: int | str, position: Position, first: int) -> int:
    """`first` is its number for the leftmost column. The game must be live."""
    unit, last = ("action", "column")[first], position.rules.columns - 1 + first
    if type(answer) is int and first <= answer <= last:
        if not position.occupied & _cells(position.rules)[answer - first]:
            return answer - first
        cause = f"{unit} {answer} has no room"
    else:
        cause = f"it returned {printable(str(answer)[:40])}, but {unit}s are {first} to {last}"
    raise Forfeit(f"{name} made an illegal move: {cause}", cause="illegal_move")


def leads_to(before: Position, position: Position) -> bool:
    """Whether one more move of the same game gives `position`."""
    if before.moves is not None and position.moves is not None:
        return position.moves[:-1] == before.moves
    return (
        position.mover == before.mover ^ before.occupied
        and position.occupied & before.occupied == before.occupied
        and position.ply == before.ply + 1
    )


@functools.cache
def _cells(rules: Rules) -> list[int]:
    """Their bits, top row first."""
    rows, columns = reversed(range(rules.rows)), range(rules.columns)
    return [1 << rules.stride * action + row for row in rows for action in columns]


def _plain(seconds: float) -> float:
    """Kaggle's are integers until a fraction is taken from them."""
    return int(seconds) if seconds % 1 == 0 else seconds


def seed_of(position: Position) -> int:
    """For a bot that must answer alike whenever it is shown this position."""
    return position.mover + position.occupied
