"""A position as programs that use this package hold it."""

from typing import Self

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import COLUMNS
from c4league.game.notation import read_position, read_unnamed
from c4league.game.position import Position
from c4league.game.schemas import PositionReply


class Game(PositionReply):
    """The fields of `/v1/position`. Whatever takes a position takes one of these."""

    @classmethod
    def of(cls, position: Position) -> Self:
        return cls(
            board=position.rows,
            moves=position.moves,
            to_move=position.to_move,
            legal_columns=[action + 1 for action in position.legal_actions],
            status=position.status,
            winning_cells=position.winning_cells,
        )

    def play(self, column: int) -> Self:
        """A new game, after a disc in this column, 1 to 7."""
        if isinstance(column, bool) or column not in range(1, COLUMNS + 1):
            raise BadPosition(f"columns are 1 to 7, not {quoted(column)}", "column")
        return self.of(position_of(self).play(int(column) - 1))


def position_of(given: object, actions: object = None, board: object = None) -> Position:
    """From a `Game`, or from any form that users write."""
    if isinstance(given, PositionReply):
        if given.moves is None and board is None:
            return read_position(None, actions, given.board)
        given = given.board if given.moves is None else given.moves
    return read_unnamed(given, actions, board)
