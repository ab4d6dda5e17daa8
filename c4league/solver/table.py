"""The transposition table: bounds on the scores of positions that have been searched.

A disc that is in no line that its owner could still complete is *dead*, and its colour no longer
matters. Keys leave those colours out, so positions that differ only there share an entry. A key is
stored whole, in two words, so two positions that play differently are never confused.

    first word    era (14 bits) | the mover's live discs + occupied (49 bits)
    second word   the other side's live discs (48) | work (4) | upper bound (6) | lower bound (6)

A bucket has two entries: the one that took the most work, and the latest. Entries of an earlier era
match nothing, which clears the table at no cost.
"""

from c4league.game.bitboard import Ints
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, bit_length, gather_fours, where
from c4league.solver.lines import cells_in_lines, mirror

BUCKET = 4  # Words.
ERAS = 1 << 14
ERA_SHIFT = 49
LIMIT = 32  # Beyond every score.
_NO_BOUNDS = 63 << 6

# Both measured. Deep positions recur soon or never, so they keep to the table's start, which stays
# in the processor's cache. Mirror images seldom meet after the opening.
_MIRROR_PLIES = 14
_MIDDLE_PLY, _MIDDLE_BUCKETS = 17, 1 << 15
_LATE_PLY, _LATE_BUCKETS = 20, 1 << 13


@inlined
def keys_of(mover: Lanes, other: Lanes, empty: Lanes, ply: int) -> tuple[Lanes, Lanes]:
    """The keys' two words, without the era."""
    first = (mover & cells_in_lines(mover | empty)) + (mover | other)
    second = other & cells_in_lines(other | empty)
    if ply < _MIRROR_PLIES:
        image = mirror(first)
        second = where(image < first, mirror(second), second)
        first = where(image < first, image, first)
    return first, second << 16


@inlined
def buckets_of(table: Ints, first: Lanes, second: Lanes, ply: int) -> Lanes:
    """Where the keys belong. The number of buckets is a power of two."""
    count = len(table) // BUCKET
    if ply >= _MIDDLE_PLY:
        count = min(count, _LATE_BUCKETS if ply >= _LATE_PLY else _MIDDLE_BUCKETS)
    mixed = first ^ (second >> 13)
    mixed = (mixed ^ (mixed >> 25)) * 0x2127599BF4325C37
    return ((mixed >> 40) & (count - 1)) * BUCKET


@inlined
def look_up(table: Ints, buckets: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """The lower and the upper bounds."""
    hardest, hardest_rest, latest, latest_rest = gather_fours(table, buckets)
    found = where((latest ^ first) | ((latest_rest ^ second) >> 16), _NO_BOUNDS, latest_rest)
    found = where((hardest ^ first) | ((hardest_rest ^ second) >> 16), found, hardest_rest)
    return (found & 63) - LIMIT, ((found >> 6) & 63) - LIMIT


@inlined
def record(
    table: Ints, bucket: int, first: int, second: int, score: int, is_lower: bool, nodes: int
) -> None:
    """Adds one bound to what is known. It took this many nodes to find."""
    work = min(bit_length(nodes) * 2 // 3, 15)
    hardest, hardest_rest = table[bucket], table[bucket + 1]
    known, place = _NO_BOUNDS, bucket + 2
    if hardest == first and (hardest_rest ^ second) >> 16 == 0:
        known, place = hardest_rest, bucket
    else:
        if table[bucket + 2] == first and (table[bucket + 3] ^ second) >> 16 == 0:
            known = table[bucket + 3]
        if work >= (hardest_rest >> 12) & 15 or (hardest ^ first) >> ERA_SHIFT:
            table[bucket + 2], table[bucket + 3] = hardest, hardest_rest
            place = bucket
    bounds = known & (63 << 6) | (score + LIMIT) if is_lower else known & 63 | (score + LIMIT) << 6
    table[place], table[place + 1] = first, second | max(work, (known >> 12) & 15) << 12 | bounds
