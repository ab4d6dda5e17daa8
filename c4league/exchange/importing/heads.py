"""Which of a network's outputs is its policy and which its value, and what kind each is."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from c4league.errors import BadRequest
from c4league.game.bitboard import Floats
from c4league.nets.graph_wrapping import Outputs

REPEATED = 16  # The last positions are asked about twice.


class NotFinite(BadRequest):
    """Unlike a shape or a type that doesn't fit, it may come of a wrong layout."""


def read_heads(
    answers: list[list[Any]],
    copies: int,
    columns: int,
    *,
    may_have_value: bool,
    may_be_probabilities: bool,
    hint: Callable[[int], str],
) -> tuple[Outputs, Floats, Floats]:
    """From its outputs for each position, which filled a batch of `copies`.

    Returns also its logits [N, columns], and its values [N, 0 or 1] or outcomes' probabilities
    [N, 3]. `hint` ends the refusal of a policy of that size.
    """
    outputs = [list(each) for each in zip(*answers, strict=True)]
    sizes = {index: _size(each) / copies for index, each in enumerate(outputs)}
    # A whole number above 1 is a chosen move, which some exports put beside the logits.
    sizes = {i: size for i, size in sizes.items() if size != 1 or not _is_move(outputs[i])}
    policy = next((index for index, size in sizes.items() if size == columns), None)
    if policy is None:
        raise BadRequest(
            f"one of the network's outputs must be {columns} logits or probabilities for a "
            f"position, but {_found(outputs)}{hint(int(max(sizes.values(), default=0)))}"
        )
    others = [index for index in sizes if index != policy and may_have_value]
    value = next((index for index in others if sizes[index] in (1, 3)), None)
    if others and value is None:
        raise BadRequest(
            "the network's other output must be a win, a draw and a loss, or one value for a "
            f"position, but {_found([outputs[index] for index in others])}"
        )
    scores = _rows(outputs[policy], copies, "policy")
    values = scores[:, :0] if value is None else _rows(outputs[value], copies, "value")
    kinds = Outputs(
        probabilities=may_be_probabilities and _are_probabilities(scores),
        value=value is not None,
        places=(policy, value or 0),
    )
    if values.shape[1] == 3:  # The softmax of log-probabilities is those probabilities.
        kinds = kinds._replace(outcomes="probabilities" if _are_probabilities(values) else "logits")
        values = softmax(values, axis=1) if kinds.outcomes == "logits" else values
    return kinds, np.log(np.maximum(scores, 1e-30)) if kinds.probabilities else scores, values


def _size(output: list[Any]) -> int:
    """0 unless it is always an array of numbers, of one size."""
    are_numbers = all(isinstance(each, np.ndarray) and each.dtype.kind in "fiub" for each in output)
    return output[0].size if are_numbers and len({each.size for each in output}) == 1 else 0


def _is_move(output: list[np.ndarray]) -> bool:
    return output[0].dtype.kind in "iu" and max(each.max() for each in output) > 1


def _found(outputs: list[list[Any]]) -> str:
    shapes = [str(list(each[0].shape)) for each in outputs[:5] if _size(each)]
    return f"has shape {' and '.join(shapes)}" if shapes else "is no array of numbers of one size"


def _are_probabilities(rows: Floats) -> bool:
    return bool((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=0.01))


def _rows(output: list[np.ndarray], copies: int, what: str) -> Floats:
    rows = np.array([each.reshape(copies, -1)[0] for each in output], np.float32)
    if np.isnan(rows).any():
        raise NotFinite(f"the network's {what} is NaN in some positions")
    if not np.isfinite(rows.max(axis=1)).all():  # -inf for some columns is a mask.
        raise NotFinite(f"the network's {what} is infinite in some positions")
    if not np.allclose(rows[-2 * REPEATED : -REPEATED], rows[-REPEATED:], atol=1e-4):
        raise BadRequest(
            "the network gives different answers to one position; export it in evaluation "
            "mode, with its logits and not a move drawn from them"
        )
    return rows[:-REPEATED]
