"""A loaded agent under its name: the one place where a position becomes a reply."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4league.agents.base import Agent, Evaluation, choose, mix
from c4league.agents.kinds import AgentSpec
from c4league.agents.replies import reply_fields
from c4league.agents.spec import checked_temperature
from c4league.agents.stopping import check_stop
from c4league.errors import AgentFailed, LeagueError
from c4league.game.bitboard import Boards, Ints, legal_mask
from c4league.game.notation import read_unnamed
from c4league.game.position import Position, as_boards
from c4league.nets.compiled import Network
from c4league.schemas import MoveReply


@dataclass(frozen=True)
class Player:
    spec: AgentSpec
    agent: Agent

    @property
    def name(self) -> str:
        return self.spec.name

    def move(
        self,
        moves: object = None,
        *,
        actions: object = None,
        board: object = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> MoveReply:
        """Answer one position, given in any one of the three forms."""
        return self.answer([read_unnamed(moves, actions, board)], temperature, seed)[0]

    def answer(
        self,
        positions: Sequence[Position],
        temperature: float | None = None,
        seed: int | None = None,
    ) -> list[MoveReply]:
        """With a seed, each position gets the reply that it would get alone."""
        for position in positions:
            position.require_playing()
        if temperature is not None:
            temperature = checked_temperature(temperature, "temperature")
        replies = self.answer_plainly(positions, temperature, [seed] * len(positions))
        return [MoveReply.model_validate(reply) for reply in replies]

    def answer_plainly(
        self, positions: Sequence[Position], temperature: float | None, seeds: Sequence[int | None]
    ) -> list[dict[str, Any]]:
        """For games known to be live, each with a seed of its own, as dictionaries."""
        if not positions:
            return []
        boards = as_boards(positions)
        evaluation, actions = self.decide(boards, seeds_for(boards, seeds), temperature)
        return reply_fields(self.name, positions, boards, evaluation, actions)

    def decide(
        self, boards: Boards, seeds: Ints, temperature: float | None = None
    ) -> tuple[Evaluation, Ints]:
        """The evaluation and the legal move chosen, or `AgentFailed`: never a substitute move."""
        temperature = self.spec.temperature if temperature is None else temperature
        check_stop()
        try:
            evaluate = self.agent.evaluate
            if temperature:
                evaluate = getattr(self.agent, "evaluate_for_drawing", evaluate)
            evaluation = evaluate(boards, seeds)
            if not np.isfinite(evaluation.probabilities).all():
                raise ValueError("its probabilities are not numbers")
            actions = choose(evaluation, temperature, mix(seeds, 2))
            if (actions < 0).any() or not legal_mask(boards)[np.arange(len(boards)), actions].all():
                raise ValueError("it chose an illegal move")
        except LeagueError:
            raise
        except Exception as error:
            raise AgentFailed(f"{self.name} failed: {error}") from error
        return evaluation, actions


def load_player(spec: AgentSpec) -> Player:
    return Player(spec, spec.load())


def player_of(spec: AgentSpec, network: Network) -> Player:
    return Player(spec, spec.around(network))


def seeds_for(boards: Boards, seeds: int | Sequence[int | None]) -> Ints:
    """From one seed for all, or one for each board, where None means a new one."""
    if isinstance(seeds, int):
        seeds = [seeds]
    fresh = secrets.randbits(62)
    salts = [fresh + row if seed is None else int(seed) % 2**63 for row, seed in enumerate(seeds)]
    return mix(mix(boards.sum(axis=1), 0), np.array(salts))
