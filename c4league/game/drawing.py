"""Drawing moves from weights, by seeds: one for each row, so that a batch changes no draw."""

import numpy as np

from c4league.game.bitboard import Floats, Ints


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def mix(seeds: Ints, salt: Ints | int) -> Ints:
    """New seeds, unrelated to these and to any other salt's (the SplitMix64 finaliser)."""
    bits = seeds.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    bits += np.asarray(salt).astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)).astype(np.int64)


def draw(weights: np.ndarray, seeds: Ints) -> Ints:
    """One action a row, in proportion to its weight. One of weight 0 is never drawn."""
    totals = np.cumsum(weights, axis=1, dtype=np.float64)
    fractions = (mix(seeds, 0) >> 11) / 2.0**52
    return (totals <= (fractions * totals[:, -1])[:, None]).sum(axis=1)
