"""Counting each position once, however often and by whichever moves the files reach it."""

from collections.abc import Sequence

import numpy as np

from c4league.accuracy.labelled import UNLABELLED, LabelledSet, Source
from c4league.errors import BadRequest
from c4league.game.bitboard import Boards, Ints, mirrored, unpacked
from c4league.game.rules import Rules, one_set


def without_repeats(sets: Sequence[LabelledSet]) -> tuple[LabelledSet, Ints]:
    """One set, in the order of first sight, and the row in it of each row of the sets.

    A position keeps the fullest label of all its lines, which must agree on every outcome.
    """
    rules = one_set({str(each.sources[0].path): each.rules for each in sets})
    boards = np.concatenate([each.boards for each in sets])
    scores = np.concatenate([each.scores for each in sets])
    sources = [source for each in sets for source in each.sources]
    numbers: dict[tuple[int, int], int] = {}
    rows = [numbers.setdefault(key, len(numbers)) for key in unpacked(rules, boards)]
    labels = list(map(_label, np.sign(scores).tolist(), scores[:, 0] != UNLABELLED, sources))
    kept: dict[int, int] = {}
    for line, row in enumerate(rows):
        earlier = kept.setdefault(row, line)
        if any(a != b for a, b in zip(labels[earlier], labels[line], strict=False)):
            raise BadRequest(
                f"{sources[line]} has the position of {sources[earlier]}, but other outcomes"
            )
        kept[row] = line if len(labels[line]) > len(labels[earlier]) else earlier
    lines = list(kept.values())
    name = ", ".join(each.name for each in sets)
    kept_sources = [sources[line] for line in lines]
    return LabelledSet(rules, name, boards[lines], scores[lines], kept_sources), np.array(rows)


def mirror_keys(rules: Rules, boards: Boards) -> Ints:
    """[B]: equal for a board and its mirror image."""
    numbers: dict[int, int] = {}  # A key itself may not fit in 64 bits.
    keys = (min(a + b, mirrored(rules, a) + mirrored(rules, b)) for a, b in unpacked(rules, boards))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _label(outcomes: list[int], has_columns: bool, source: Source) -> list[int]:
    """As much as a line says: the position's outcome, and then each column's."""
    if has_columns:
        return [max(outcomes), *outcomes]
    return [] if source.score is None else [int(np.sign(source.score))]
