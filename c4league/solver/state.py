"""The layout of a search's state: one array of integers, so that it can stop and go on later.

It opens with the registers. A frame for each ply follows, and a frame ends with one set of lanes
for each thing that is known about the node's children. There is room for the largest board.
"""

from c4league.game.bitboard import Bits, Ints, read_bits
from c4league.game.rules import SIDES, Rules
from c4league.runtime.vectors import inlined

MOST_CELLS = SIDES[-1] ** 2

# Registers.
NODES = 0  # How many have been expanded, ever.
ERA = 1  # Of the table's entries.
LOW, HIGH = 2, 3  # The answer is in this range.
ROOT = 4  # The ply of the position that was asked about.
PLY = 5  # The ply whose next move is to be tried; -1 between null-window searches.
CURSOR = 6  # How many questions have been answered.
EXTRA = 7  # The time spent on other things than nodes, counted in nodes.

# Statuses.
DONE, PAUSED, REFUSED, OPENED = range(4)

# A frame.
TARGET = 0  # The node asks whether the mover scores at least this.
BEST = 1  # The highest upper bound among the moves that fell short.
TRIED = 2  # The rank of the latest move tried.
ENTERED = 3  # NODES, when it was expanded.
# Its bitboards. The killer is the cell that last succeeded at this ply.
MOVER, OCCUPIED, HOSTILE_THREATS, KILLER = range(4, 12, 2)
# Its lanes of numbers, and then of bitboards.
RANKS, BUCKETS = 16, 32
THREATS, REPLIES, FIRST_KEYS, SECOND_KEYS, FRAME = range(48, 208, 32)

ACTION_BITS = 4  # A rank is a priority, and then the action in this many bits.
NO_MOVE = -(1 << 60)  # The rank of a move that needn't be tried.
STATE_SIZE = FRAME * (MOST_CELLS + 2)


@inlined
def frame_of(ply: int) -> int:
    """Before the first is one that holds the registers, and only HOSTILE_THREATS besides."""
    return FRAME * (ply + 1)


@inlined
def board_in(rules: Rules, state: Ints, at: int) -> tuple[Bits, Bits]:
    return read_bits(rules, state, at + MOVER), read_bits(rules, state, at + OCCUPIED)


@inlined
def action_of(rank: int) -> int:
    return rank & ((1 << ACTION_BITS) - 1)
