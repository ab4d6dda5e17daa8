"""A position as programs that use this package hold it."""

from typing import Self

from c4league.errors import BadPosition, quoted
from c4league.game.move_text import rules_in_link
from c4league.game.notation import read_position, read_unnamed
from c4league.game.position import Position
from c4league.game.printed import LONGEST_TEXT
from c4league.game.rules import USUAL, Rules, one_set, read_rules
from c4league.game.schemas import PositionReply


class Game(PositionReply):
    """The fields of `/v1/position`. Whatever takes a position takes one of these."""

    @classmethod
    def of(cls, position: Position) -> Self:
        return cls(
            board=position.rows,
            moves=position.moves,
            rules=position.rules.name,
            to_move=position.to_move,
            legal_columns=[action + 1 for action in position.legal_actions],
            status=position.status,
            winning_cells=position.winning_cells,
        )

    def play(self, column: int) -> Self:
        """A new game, after a disc in this column, counted from 1."""
        position = position_of(None, self)
        last = position.rules.columns
        if isinstance(column, bool) or column not in range(1, last + 1):
            raise BadPosition(f"columns are 1 to {last}, not {quoted(column)}", "column")
        return self.of(position.play(int(column) - 1))


def rules_in(given: object) -> Rules | None:
    """Those that a position brings with it, as a `Game` does and a link may."""
    if isinstance(given, PositionReply):
        return read_rules(given.rules)
    is_text = isinstance(given, str) and len(given) <= LONGEST_TEXT
    return rules_in_link(str(given).strip().lower()) if is_text else None


def position_of(
    rules: Rules | None, given: object, actions: object = None, board: object = None
) -> Position:
    """From a `Game`, or from any form that users write."""
    if isinstance(given, PositionReply):
        rules = one_set({"the position": rules_in(given), "the request": rules})
        if given.moves is None and board is None:
            return read_position(rules, None, actions, given.board)
        given = given.board if given.moves is None else given.moves
    return read_unnamed(rules or rules_in(given) or USUAL, given, actions, board)
