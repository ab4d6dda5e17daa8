"""What the network should have said, given a search and the rest of the game."""

from dataclasses import dataclass

import numpy as np

from c4league.game.bitboard import Boards, Floats, Ints, legal_mask
from c4league.game.drawing import softmax
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT
from c4league.search.lockstep import SearchResult
from c4league.search.tree import Records
from c4train.search import recipe
from c4train.search.learning.replay import new_samples


@dataclass(frozen=True)
class Turn:
    """One move of the learner in each of several games. Values are for the player moving."""

    games: Ints
    boards: Boards
    policies: Floats
    values: Floats  # Of the search's best move.
    played_values: Floats  # Of the move played.
    trace: Floats  # 0 to 1: how far the rest of the game speaks for this position.


def improved_policy(
    rules: Rules, boards: Boards, result: SearchResult, temperature: float
) -> Floats:
    """The old policy, tilted toward the moves that the search valued.

    A few dozen visits make a coarse target, while the values also tell a blunder from a near miss.
    """
    worst_tried = np.where(result.shares > 0, result.action_values, np.nan)
    untried = np.fmin(np.fmin.reduce(worst_tried, axis=1), result.values) - temperature
    values = np.where(np.isnan(result.action_values), untried[:, None], result.action_values)
    logits = recipe.PRIOR_POWER * np.log(result.priors + 1e-6) + values / temperature
    tilted = softmax(np.where(legal_mask(rules, boards), logits, ILLEGAL_LOGIT))
    return np.where(result.proven[:, None], result.shares, tilted)


def to_samples(rules: Rules, turns: list[Turn], games: int) -> Records:
    """A value target is the search's, plus a share of the surprise that followed the move played.

    Passing back only the surprise keeps an exploring move from being held against the position.
    """
    later = np.full(games, np.nan)  # Each game's next target; NaN after its last position.
    parts = []
    for turn in reversed(turns):
        surprise = np.nan_to_num(-later[turn.games] - turn.played_values)
        later[turn.games] = np.clip(turn.values + turn.trace * surprise, -1, 1)
        part = new_samples(rules, len(turn.games))
        part["board"], part["policy"], part["value"] = turn.boards, turn.policies, later[turn.games]
        parts.append(part)
    return np.concatenate(parts)
