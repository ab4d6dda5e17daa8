"""Counting each position once, however often and by whichever moves the files reach it."""

from collections.abc import Sequence

import numpy as np

from c4league.accuracy.labelled import UNLABELLED, LabelledSet, Source
from c4league.errors import BadRequest
from c4league.game.bitboard import Boards, Ints, mirrored


def without_repeats(sets: Sequence[LabelledSet]) -> tuple[LabelledSet, Ints]:
    """One set, in the order of first sight, and the row in it of each row of the sets.

    A position keeps the fullest label of all its lines, which must agree on every outcome.
    """
    boards = np.concatenate([each.boards for each in sets])
    scores = np.concatenate([each.scores for each in sets])
    sources = [source for each in sets for source in each.sources]
    numbers: dict[int, int] = {}
    rows = [numbers.setdefault(key, len(numbers)) for key in boards.sum(axis=1).tolist()]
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
    distinct = LabelledSet(name, boards[lines], scores[lines], [sources[line] for line in lines])
    return distinct, np.array(rows)


def mirror_keys(boards: Boards) -> Ints:
    """[B]: equal for a board and its mirror image."""
    return np.array([min(a + b, mirrored(a) + mirrored(b)) for a, b in boards.tolist()])


def _label(outcomes: list[int], has_columns: bool, source: Source) -> list[int]:
    """As much as a line says: the position's outcome, and then each column's."""
    if has_columns:
        return [max(outcomes), *outcomes]
    return [] if source.score is None else [int(np.sign(source.score))]
