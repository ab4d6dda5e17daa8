"""Which of a network's outputs is its policy and which its value, and what kind each is."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from c4league.errors import BadRequest
from c4league.game.bitboard import Floats
from c4league.nets.graph_wrapping import Outputs

REPEATED = 16  # The last positions are asked about twice.
MOST_VALUES = 8  # Outputs that are tried as the value.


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
) -> tuple[Floats, dict[Outputs, Floats]]:
    """From its outputs for each position, which filled a batch of `copies`.

    Returns its logits [N, columns]; and, for each output that may be its value, the values
    [N, 0 or 1] or outcomes' probabilities [N, 3]. `hint` ends the refusal of a policy of that size.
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
    candidates = [index for index in others if sizes[index] in (1, 3)][:MOST_VALUES]
    if others and not candidates:
        raise BadRequest(
            "the network's other output must be a win, a draw and a loss, or one value for a "
            f"position, but {_found([outputs[index] for index in others])}"
        )
    scores = _rows(outputs[policy], copies, "policy")
    are_probabilities = may_be_probabilities and _are_probabilities(scores)
    heads, refusals = {}, []
    for place in candidates:
        kinds = Outputs(are_probabilities, places=(policy, place))
        try:
            values = _rows(outputs[place], copies, "value")
        except BadRequest as error:
            refusals.append(error)
            continue
        if values.shape[1] == 3 and _are_probabilities(values):
            kinds = kinds._replace(outcomes="probabilities")
        elif values.shape[1] == 3:  # The softmax of log-probabilities is those probabilities.
            kinds, values = kinds._replace(outcomes="logits"), softmax(values, axis=1)
        heads[kinds] = values
    if refusals and not heads:
        raise refusals[0]
    logits = np.log(np.maximum(scores, 1e-30)) if are_probabilities else scores
    return logits, heads or {Outputs(are_probabilities, False, (policy, 0)): scores[:, :0]}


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
