"""Simulations a second on one core, beside OpenSpiel's Python MCTS and the network alone."""

import functools
import itertools
from pathlib import Path

import numpy as np
import pyspiel
import torch
from cyclopts import run
from open_spiel.python.algorithms import mcts

from benchmarks.strength.more_search import PLAIN
from benchmarks.support.timing import rate
from c4league.agents.member import SearchAgent
from c4league.arena.openings import openings
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL
from c4league.league.checkpoint import load_network, load_policy
from c4league.league.store import League
from c4league.names.resolving import resolve

SECONDS = 4


class ModelEvaluator(mcts.Evaluator):
    """Calls the policy's torch model directly, once for each new position."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._model = model
        self._answer = functools.cache(self._run_model)

    def evaluate(self, state: pyspiel.State) -> list[float]:
        value = self._answer(tuple(state.observation_tensor()))[1]
        return [value, -value] if state.current_player() == 0 else [-value, value]

    def prior(self, state: pyspiel.State) -> list[tuple[int, float]]:
        priors = self._answer(tuple(state.observation_tensor()))[0]
        return [(action, priors[action]) for action in state.legal_actions()]

    @torch.inference_mode()
    def _run_model(self, observation: tuple[float, ...]) -> tuple[list[float], float]:
        logits, _ = self._model.forward({"obs": torch.tensor([observation])}, [], None)
        return logits.softmax(1)[0].tolist(), self._model.value_function().item()


def open_spiel_search(model: torch.nn.Module, position: Position, simulations: int) -> int:
    game = pyspiel.load_game("connect_four")
    state = game.new_initial_state()
    for column in position.moves:
        state.apply_action(int(column) - 1)
    bot = mcts.MCTSBot(
        game, 1.5, simulations, ModelEvaluator(model), child_selection_fn=mcts.SearchNode.puct_value
    )
    return bot.mcts_search(state).explore_count


def main(member: str = "starter-v98", simulations: int = 600, league: Path | None = None) -> None:
    found = resolve(member, League.open(league)).member
    network, model = load_network(found), load_policy(found).model
    positions = list(itertools.islice(openings(USUAL, 0), 500))
    boards, agent = as_boards(positions), SearchAgent(USUAL, network, simulations, tuning=PLAIN)
    agent.search(boards[:1])
    each, each_again = itertools.cycle(np.split(boards, 500)), itertools.cycle(positions)

    peer = rate(lambda: open_spiel_search(model, next(each_again), simulations), SECONDS)
    print(f"{found.id}@{simulations}; OpenSpiel's MCTS runs {peer:,.0f} simulations a second")
    for label, work, batch in (
        ("500 positions", lambda: agent.search(boards).simulations.sum(), 500),
        ("one position", lambda: agent.search(next(each)).simulations.sum(), 16),
    ):
        ours = rate(work, SECONDS)
        alone = rate(lambda batch=batch: len(network(boards[:batch])[1]), SECONDS)
        print(
            f"{label}: {ours:,.0f} a second, {ours / peer:.1f} times OpenSpiel's, "
            f"{ours / alone:.0%} of the network's {alone:,.0f} at a batch of {batch}"
        )


if __name__ == "__main__":
    run(main)
