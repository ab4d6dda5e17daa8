"""1,000 games between two members at @0: the arena beside a plain loop. Loading is left out."""

import itertools
from pathlib import Path

import numpy as np
import pyspiel
from cyclopts import run

from benchmarks.support.timing import rate
from c4league.agents.kinds import MemberSpec
from c4league.arena.match import plan_match, play_match, records
from c4league.arena.openings import openings
from c4league.game.rules import USUAL
from c4league.league.checkpoint import load_policy
from c4league.league.store import League
from c4league.names.resolving import resolve


def main(
    a: str = "best@0", b: str | None = None, games: int = 1000, league: Path | None = None
) -> None:
    """B is by default the newest torch member that isn't A."""
    members = League.open(league)
    first = resolve(a, members)
    others = (m for m in reversed(members.members()) if m.card.framework == "torch")
    second = resolve(b, members) if b else MemberSpec(next(m for m in others if m != first.member))
    policies = [load_policy(spec.member) for spec in (first, second)]
    starts = list(itertools.islice(openings(USUAL, 0), games // 2))
    rules = pyspiel.load_game("connect_four")
    play_match(plan_match(first, second, 2))
    ours, plain = [], []

    def arena() -> int:
        ours.extend(game.moves for game in records(play_match(plan_match(first, second, games))))
        return games

    def plain_loop() -> int:
        for start, seats in itertools.product(starts, (policies, policies[::-1])):
            state = rules.new_initial_state()
            for column in start.moves:
                state.apply_action(int(column) - 1)
            while not state.is_terminal():
                observation = np.array(state.observation_tensor(), np.float32)
                policy = seats[state.current_player()]
                state.apply_action(policy.compute_single_action(observation, explore=False)[0])
            plain.append("".join(str(action + 1) for action in state.history()))
        return games

    fast, slow = rate(arena), rate(plain_loop)
    same = sum(x == y for x, y in zip(ours, plain, strict=True))
    print(f"{first.name} against {second.name}; {same} of {games} games are the same in both")
    print(f"arena {fast:,.0f} games a second, plain loop {slow:,.1f}: {fast / slow:.1f} times")


if __name__ == "__main__":
    run(main)
