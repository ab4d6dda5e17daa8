"""Publish the mean of some members' weights: `python scripts/average.py ID... --league DIR`.

Late members of one line often average to one that is stronger than any of them.
"""

import functools
from pathlib import Path

import numpy as np
from cyclopts import run

from c4league.league.card import Training
from c4league.league.checkpoint import load_policy, read_weights, write_checkpoint
from c4league.league.store import League


def main(*ids: str, league: Path | None = None) -> None:
    """The new member is the next of the last one's run, with its totals."""
    folder = League.open(league)
    members = [folder.member(each) for each in ids]
    weights, last = [read_weights(member) for member in members], members[-1]
    policy = load_policy(last)
    policy.model.set_residual_weights(
        {name: np.mean([each[name] for each in weights], axis=0) for name in weights[0]}
    )
    settings = last.card.settings | {"mean_of": " ".join(ids)}
    card = last.card.model_dump() | {"parent": last.id, "run_id": None, "settings": settings}
    print(folder.publish(Training(**card), functools.partial(write_checkpoint, policy)).folder)


if __name__ == "__main__":
    run(main)
