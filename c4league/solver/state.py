"""The layout of a search's state: one array of integers, so that it can stop and go on later.

It opens with the registers. A frame for each ply follows, and a frame ends with one set of lanes
for each thing that is known about the node's children.
"""

from c4league.game.bitboard import CELLS
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import WIDTH

# Registers.
NODES = 0  # How many have been expanded, ever.
ERA = 1  # Of the table's entries.
LOW, HIGH = 2, 3  # The answer is in this range.
ROOT = 4  # The ply of the position that was asked about.
PLY = 5  # The ply whose next move is to be tried; -1 between null-window searches.
CURSOR = 6  # How many questions have been answered.
EXTRA = 7  # The time spent on other things than nodes, counted in nodes.

# Statuses.
DONE, PAUSED, REFUSED = range(3)

# A frame.
MOVER, OCCUPIED = 0, 1
TARGET = 2  # The node asks whether the mover scores at least this.
BEST = 3  # The highest upper bound among the moves that fell short.
TRIED = 4  # The rank of the latest move tried.
ENTERED = 5  # NODES, when it was expanded.
HOSTILE_THREATS = 6
KILLER = 7  # The cell that last succeeded at this ply.
# Its lanes. A rank is a priority times eight, plus the action.
RANKS, THREATS, REPLIES, FIRST_KEYS, SECOND_KEYS, BUCKETS, FRAME = range(WIDTH, 8 * WIDTH, WIDTH)

NO_MOVE = -(1 << 60)  # The rank of a move that needn't be tried.
STATE_SIZE = FRAME * (CELLS + 2)


@inlined
def frame_of(ply: int) -> int:
    return FRAME * (ply + 1)
