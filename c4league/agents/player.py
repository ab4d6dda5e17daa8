"""A loaded agent under its name: the one place where a position becomes a reply."""

import functools
import math
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from c4league.agents.base import Agent, Evaluation, choose, mix
from c4league.agents.baselines import OpenSpielMctsAgent, RandomAgent
from c4league.agents.member import PolicyAgent, SearchAgent
from c4league.agents.negamax import NegamaxAgent
from c4league.agents.spec import AgentSpec, checked_temperature
from c4league.errors import AgentFailed, LeagueError
from c4league.game.bitboard import COLUMNS, Boards, Ints, legal_mask
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.league.card import Member
from c4league.league.checkpoint import load_network
from c4league.nets.compiled import Network
from c4league.schemas import ColumnReply, MoveReply

DECIMALS = 7  # All that a float32 holds.
CACHED_MEMBERS = 32  # A few megabytes each.

_loading: dict[Path, threading.Lock] = {}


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
        return self.answer([read_position(moves, actions, board)], temperature, seed)[0]

    def answer(
        self,
        positions: Sequence[Position],
        temperature: float | None = None,
        seed: int | None = None,
    ) -> list[MoveReply]:
        """With a seed, each position gets the reply that it would get alone."""
        for position in positions:
            position.require_playing()
        if not positions:
            return []
        if temperature is not None:
            temperature = checked_temperature(temperature, "temperature")
        boards = as_boards(positions)
        evaluation, actions = self.decide(boards, seeds_for(boards, seed), temperature)
        rows = zip(
            positions,
            actions.tolist(),
            evaluation.values.tolist(),
            evaluation.probabilities.tolist(),
            evaluation.action_values.tolist(),
            strict=True,
        )
        return [self._reply(*row) for row in rows]

    def decide(
        self, boards: Boards, seeds: Ints, temperature: float | None = None
    ) -> tuple[Evaluation, Ints]:
        """The evaluation and the legal move chosen, or `AgentFailed`: never a substitute move."""
        temperature = self.spec.temperature if temperature is None else temperature
        try:
            evaluation = self.agent.evaluate(boards, seeds)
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

    def _reply(
        self,
        position: Position,
        action: int,
        value: float,
        probabilities: list[float],
        action_values: list[float],
    ) -> MoveReply:
        legal, played = position.legal_actions, position.play(action)
        columns = [
            ColumnReply(
                column=each + 1,
                legal=each in legal,
                probability=round(probabilities[each], DECIMALS),
                value=known(action_values[each]),
            )
            for each in range(COLUMNS)
        ]
        return MoveReply(
            agent=self.name,
            column=action + 1,
            action=action,
            value=known(value),
            columns=columns,
            moves=played.moves,
            status=played.status,
            winning_cells=played.winning_cells,
        )


def load_player(spec: AgentSpec) -> Player:
    if spec.member is not None:
        with _loading.setdefault(spec.member.folder, threading.Lock()):  # One load for all.
            return player_of(spec, _cached_network(spec.member))
    if spec.baseline == "negamax":
        return Player(spec, NegamaxAgent(spec.effort))
    return Player(spec, OpenSpielMctsAgent(spec.effort) if spec.effort else RandomAgent())


def player_of(spec: AgentSpec, network: Network) -> Player:
    return Player(spec, SearchAgent(network, spec.effort) if spec.effort else PolicyAgent(network))


def seeds_for(boards: Boards, seed: int | None) -> Ints:
    if seed is None:
        return mix(np.arange(len(boards)), secrets.randbits(63))
    return mix(mix(boards.sum(axis=1), 0), seed % 2**63)


def known(value: float) -> float | None:
    return (
        None if math.isnan(value) else round(value, DECIMALS) + 0.0
    )  # Adding 0 turns -0.0 into 0.0.


@functools.lru_cache(maxsize=CACHED_MEMBERS)
def _cached_network(member: Member) -> Network:
    return load_network(member)
