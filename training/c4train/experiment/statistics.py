"""Intervals and tests in which a run is one observation, however many games measured it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

ERROR_RATE = 0.05

K = TypeVar("K")


@dataclass(frozen=True)
class Estimate:
    """With a single run, it has no interval and no p-value."""

    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None  # Two-sided, against a true value of 0.


def mean(values: Sequence[float], noise: float) -> Estimate:
    """With Student's interval. `noise`, above 0, is the least that runs are taken to differ by."""
    if len(values) < 2:
        return Estimate(values[0])
    return _estimate(float(np.mean(values)), _squared_error(values, noise), len(values) - 1)


def difference(values: Sequence[float], first: Sequence[float], noise: float) -> Estimate:
    """Of the two means, with Welch's interval."""
    lead, fewest = float(np.mean(values) - np.mean(first)), min(len(values), len(first))
    if fewest < 2:
        return Estimate(lead)
    a, b = _squared_error(values, noise), _squared_error(first, noise)
    # Welch's degrees of freedom are too many where one side has fewer runs. Hsu's never are.
    welch = (fewest - 1) * (a + b) ** 2 / (a**2 + b**2)
    return _estimate(lead, a + b, welch if len(values) == len(first) else fewest - 1)


def clear_among(differences: Mapping[K, Estimate]) -> set[K]:
    """Holm's method: where nothing differs, it names anything at all one time in twenty at most."""
    tested = {key: each.p for key, each in differences.items() if each.p is not None}
    clear: set[K] = set()
    for key in sorted(tested, key=tested.__getitem__):
        if tested[key] > ERROR_RATE / (len(tested) - len(clear)):
            break
        clear.add(key)
    return clear


def _squared_error(values: Sequence[float], noise: float) -> float:
    """A few runs may agree by luck more closely than they can be measured."""
    return max(float(np.var(values, ddof=1)), noise**2) / len(values)


def _estimate(value: float, squared_error: float, freedom: float) -> Estimate:
    error = math.sqrt(squared_error)
    margin = float(stdtrit(freedom, 1 - ERROR_RATE / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(value) / error))
    return Estimate(value, value - margin, value + margin, p)
