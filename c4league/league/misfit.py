"""How far a pairing's true lead may lie from the difference of its two ratings.

Styles suit some opponents better than others, least so among the members of one run. And a wide
gap measures narrower than the steps that make it up, probably because a lopsided opening lets the
weaker side win. More games between the same two agents remove neither. Leads are in logits, of 174
Elo each.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

ROUNDS = 10  # The estimate and its weights depend on each other.


class Misfit(NamedTuple):
    """Three variances, which add up."""

    always: float
    between_strangers: float
    with_width: float  # For each squared logit of the lead.

    def variance(self, leads: np.ndarray, strangers: np.ndarray) -> np.ndarray:
        return _terms(leads, strangers) @ self


# 10 Elo, 26 more, and 12% of the lead, as real runs show. It sets how far the fit trusts a pairing.
USUAL = Misfit(0.06**2, 0.15**2, 0.12**2)


def family_of(agent: str) -> str:
    """A member's run, however it searches. Two agents of different families are strangers."""
    return re.sub(r"(-v[0-9]+)?@.*", "", agent)


def shown_by(
    leads: np.ndarray,
    strangers: np.ndarray,
    residuals: np.ndarray,
    luck: np.ndarray,
    leverages: np.ndarray,
) -> Misfit:
    """What the residuals hold beyond `luck`, the variance that each pairing's games would give.

    The fit absorbs its leverage's share of a residual, so an only link shows none.
    """
    if not (checked := leverages < 0.99).any():
        return Misfit(0, 0, 0)
    terms, left, luck = _terms(leads, strangers)[checked], 1 - leverages[checked], luck[checked]
    excess, found = residuals[checked] ** 2 / left - luck, USUAL
    for _ in range(ROUNDS):
        weights = np.sqrt(left) / (luck + terms @ found)
        found = Misfit(*nnls(terms * weights[:, None], excess * weights)[0].tolist())
    return found


def _terms(leads: np.ndarray, strangers: np.ndarray) -> np.ndarray:
    return np.stack([np.ones_like(leads), strangers, leads**2], axis=1)
