"""A member's mistakes as its search grows, and what the search's exact part costs."""

import time
from pathlib import Path

import numpy as np
from cyclopts import run

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.agents.member import SearchAgent
from c4league.agents.networks import network_of
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.search.lockstep import PLAY

PLAIN = PLAY._replace(exact_nodes=0, exploration_growth=0.0)
SEARCHES = [("plain", 600, PLAIN), *(("usual", n, PLAY) for n in (600, 2400, 10_000))]


def main(*files: Path, member: str | None = None, league: Path | None = None) -> None:
    """FILES have each column's score. The time is a share of the plain search's, by file too."""
    sets = [read_labelled(path) for path in files or [BUNDLED_SET]]
    members = League.open(league)
    network = network_of(members.member(member) if member else best_member(members, USUAL))
    SearchAgent(USUAL, network, 2).search(sets[0].boards[:1])
    plain = None
    for name, simulations, tuning in SEARCHES:
        agent, mistakes, seconds = SearchAgent(USUAL, network, simulations, tuning=tuning), 0, []
        for each in sets:
            started, outcomes = time.process_time(), np.sign(each.scores)
            best = agent.search(each.boards).best
            seconds.append(time.process_time() - started)
            mistakes += (outcomes[np.arange(len(best)), best] < outcomes.max(axis=1)).sum()
        plain = np.array(seconds) if plain is None else plain
        cost = f"{sum(seconds) / plain.sum():.2f} {(seconds / plain).round(2)}"
        print(f"{name} @{simulations}: {mistakes} mistakes, time {cost}", flush=True)


if __name__ == "__main__":
    run(main)
