"""The learning rate of a run that starts from a member."""

import math

from c4league.league.card import Card
from c4train.league.settings import LEARNER_DEFAULTS, LeagueSettings
from c4train.runs.records import Limits

# At the full rate, an exploiter spends its short run regaining what it began with. Shares of
# 0.1, 0.25, 0.5 and 1 led by 36, 57, 60 and 31 Elo after 30 CPU seconds.
EXPLOITER_SHARE = 0.4
CARRYING_ON_SHARE = 0.5  # For a run as long as all of the training before it.
FIRST_RATE = "first_learning_rate"  # Among a card's settings.
_CPU_MINUTES = {"iterations": 0.02, "minutes": 1}  # For a worker, roughly.


def first_rate(card: Card, learner: str) -> float:
    """That of the run that began the member's line. Later ones took less, which mustn't add up."""
    own = card.settings.get(FIRST_RATE) if card.algorithm == learner else None
    return float(own or LEARNER_DEFAULTS[learner]["learning_rate"])


def exploiting_rate(card: Card, learner: str) -> float:
    return EXPLOITER_SHARE * first_rate(card, learner)


def carrying_on_rate(card: Card, settings: LeagueSettings, limits: Limits) -> float:
    """A high rate first undoes what a member has learnt, and only a long run wins that back."""
    cores = max(1, settings.workers or 0)
    cpu_minutes = min(
        limit if name == "cpu_minutes" else limit * cores * _CPU_MINUTES[name]
        for name, limit in limits.items()
    )
    share = CARRYING_ON_SHARE * math.sqrt(60 * cpu_minutes / max(card.cpu_seconds, 1))
    return float(f"{first_rate(card, settings.learner) * min(1, share):.3g}")
