"""The transposition table: bounds on the scores of positions that have been searched.

A disc that is in no line that its owner could still complete is *dead*, and its colour no longer
matters. Keys leave those colours out, so positions that differ only there share an entry. A key is
stored whole, so two positions that play differently are never confused. It is two bitboards: the
mover's live discs + occupied, and the other side's live discs.

    head   era (11 bits) | the first bitboard (49) | work (4)
    tail   the second bitboard (48) | upper bound (8) | lower bound (8)

A bucket has two entries: the one that took the most work, and the latest. If the bitboards are
longer, what is left of each follows in four more words, in the same order. Entries of an earlier
era match nothing, which clears the table at no cost.
"""

from c4league.game.bitboard import Bits, Ints, cells_in_lines
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, bit_length, gather_fours, where
from c4league.solver.lines import mirror

ERAS = 1 << 11
_KEY_BITS = 49
_ERA_SHIFT = _KEY_BITS + 4
_LIMIT = 128  # Beyond every score.
_NO_BOUNDS = 255 << 8

# Both measured. Positions with few empty cells recur soon or never, so they keep to the table's
# start, which stays in the processor's cache. Mirror images seldom meet after the opening.
_MIRRORED_PART = 3
_MIDDLE_CELLS, _MIDDLE_BUCKETS = 25, 1 << 15
_LATE_CELLS, _LATE_BUCKETS = 22, 1 << 13


@inlined
def _has_long_keys(rules: Rules) -> bool:
    return rules.words > 1 or rules.stride * rules.columns > _KEY_BITS


@inlined
def bucket_bits(rules: Rules) -> int:
    """A bucket has 2 to this power of words."""
    return 3 if _has_long_keys(rules) else 2


@inlined
def keys_of(rules: Rules, mover: Bits, other: Lanes, empty: Lanes, ply: int) -> tuple[Lanes, Lanes]:
    first = (mover & cells_in_lines(rules, mover | empty)) + (mover | other)
    second = other & cells_in_lines(rules, other | empty)
    if _MIRRORED_PART * ply < rules.cells:
        image = mirror(rules, first)
        second = where(image < first, mirror(rules, second), second)
        first = where(image < first, image, first)
    return first, second


@inlined
def _words_of(first: Lanes, second: Lanes, era: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The head and the tail, with the key alone, and what is left for each. Also for one key."""
    head = (int(first) & ((1 << _KEY_BITS) - 1)) << 4 | era << _ERA_SHIFT
    return head, int(second) << 16, int(first >> _KEY_BITS), int(second >> _KEY_BITS - 1)


@inlined
def buckets_of(rules: Rules, table: Ints, first: Lanes, second: Lanes, ply: int) -> Lanes:
    """Where the keys belong. The number of buckets is a power of two."""
    count, left = len(table) >> bucket_bits(rules), rules.cells - ply
    if left <= _MIDDLE_CELLS:
        count = min(count, _LATE_BUCKETS if left <= _LATE_CELLS else _MIDDLE_BUCKETS)
    mixed = int(first) ^ (int(second) << 3)
    if rules.words > 1:
        mixed += int((first ^ (second << 3)) >> _KEY_BITS) * 0x1F3D5B79A3C5E7
    mixed = (mixed ^ (mixed >> 25)) * 0x2127599BF4325C37
    return ((mixed >> 40) & (count - 1)) << bucket_bits(rules)


@inlined
def look_up(
    rules: Rules, table: Ints, era: int, buckets: Lanes, first: Lanes, second: Lanes
) -> tuple[Lanes, Lanes]:
    """The lower and the upper bounds."""
    head, tail, more_head, more_tail = _words_of(first, second, era)
    hardest, hardest_tail, latest, latest_tail = gather_fours(table, buckets)
    not_hardest = ((hardest ^ head) & -16) | ((hardest_tail ^ tail) >> 16)
    not_latest = ((latest ^ head) & -16) | ((latest_tail ^ tail) >> 16)
    if _has_long_keys(rules):
        more = gather_fours(table, buckets + 4)
        not_hardest |= (more[0] ^ more_head) | (more[1] ^ more_tail)
        not_latest |= (more[2] ^ more_head) | (more[3] ^ more_tail)
    found = where(not_hardest, where(not_latest, _NO_BOUNDS, latest_tail), hardest_tail)
    return (found & 255) - _LIMIT, ((found >> 8) & 255) - _LIMIT


@inlined
def _holds(rules: Rules, table: Ints, place: int, key: tuple[int, int, int, int]) -> bool:
    difference = (table[place] ^ key[0]) >> 4 | (table[place + 1] ^ key[1]) >> 16
    if _has_long_keys(rules):
        difference |= (table[place + 4] ^ key[2]) | (table[place + 5] ^ key[3])
    return difference == 0


@inlined
def record(
    rules: Rules,
    table: Ints,
    era: int,
    bucket: int,
    first: Bits,
    second: Bits,
    score: int,
    is_lower: bool,
    nodes: int,
) -> None:
    """Adds one bound to what is known. It took this many nodes to find."""
    key, work = _words_of(first, second, era), min(bit_length(nodes) * 2 // 3, 15)
    hardest, known, earlier, place = table[bucket], _NO_BOUNDS, 0, bucket + 2
    if _holds(rules, table, bucket, key):
        known, earlier, place = table[bucket + 1], hardest & 15, bucket
    else:
        if _holds(rules, table, place, key):
            known, earlier = table[place + 1], table[place] & 15
        if work >= hardest & 15 or (hardest ^ key[0]) >> _ERA_SHIFT:
            table[place], table[place + 1] = hardest, table[bucket + 1]
            if _has_long_keys(rules):
                table[place + 4], table[place + 5] = table[bucket + 4], table[bucket + 5]
            place = bucket
    score += _LIMIT
    bounds = known & (255 << 8) | score if is_lower else known & 255 | score << 8
    table[place], table[place + 1] = key[0] | max(work, earlier), key[1] | bounds
    if _has_long_keys(rules):
        table[place + 4], table[place + 5] = key[2], key[3]
