"""What a bot is told, in the form of Kaggle's ConnectX, and what its answer may be."""

from typing import Any

from c4league.errors import Forfeit
from c4league.game.position import Position
from c4league.game.rules import Rules
from c4league.runtime.printable import printable

_KAGGLES_OTHER_SETTINGS = {"episodeSteps": 1000, "runTimeout": 1200, "agentTimeout": 60}


def observation_of(position: Position) -> dict[str, Any]:
    return {
        "board": [cell for row in position.rows for cell in row],
        "mark": position.to_move,
        "step": position.ply,
        "remainingOverageTime": 0,
    }


def configuration_for(rules: Rules, move_time: float) -> dict[str, Any]:
    """Kaggle's schema wants a whole `timeout`. Rounded up, a bot could plan to be late."""
    board = {"rows": rules.rows, "columns": rules.columns, "inarow": rules.in_a_row}
    return board | {"actTimeout": move_time, "timeout": max(1, int(move_time))}


def kaggles_arguments(position: Position, seconds: float) -> tuple[dict[str, Any], dict[str, Any]]:
    configuration = configuration_for(position.rules, seconds) | _KAGGLES_OTHER_SETTINGS
    return observation_of(position), configuration


def crash(what: str, report: dict[str, str]) -> Forfeit:
    fault = Forfeit(f"{what}: {printable(report['error'])}")
    fault.traceback = "\n".join(map(printable, report["traceback"].split("\n")))
    return fault


def legal_action(name: str, answer: int | str, position: Position, first: int) -> int:
    """`first` is its number for the leftmost column."""
    if isinstance(answer, int) and answer - first in position.legal_actions:
        return answer - first
    unit, last = ("action", "column")[first], position.rules.columns - 1 + first
    if isinstance(answer, int) and first <= answer <= last:
        cause = f"{unit} {answer} has no room"
    else:
        cause = f"it returned {printable(str(answer))}, but {unit}s are {first} to {last}"
    raise Forfeit(f"{name} made an illegal move: {cause}", cause="illegal_move")
