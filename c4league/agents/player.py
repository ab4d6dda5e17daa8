"""A loaded agent under its name: the one place where a position becomes a reply."""

import logging
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from c4league.agents.base import (
    Agent,
    Evaluation,
    OneAtATime,
    checked_temperature,
    choose,
    only_moves,
)
from c4league.agents.kinds import AgentSpec
from c4league.agents.replies import reply_fields
from c4league.agents.schemas import MoveReply
from c4league.errors import AgentFailed, BadRequest, Forfeit, LeagueError
from c4league.game.bitboard import Boards, Ints, legal_mask, unpacked
from c4league.game.drawing import mix
from c4league.game.games import Games
from c4league.game.position import Position, as_boards
from c4league.game.public import position_of
from c4league.game.rules import Rules, one_set
from c4league.nets.compiled import Network
from c4league.runtime.stopping import check_stop

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Player:
    spec: AgentSpec
    agent: Agent
    _causes_shown: set[str] = field(default_factory=set, init=False, compare=False, repr=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End a bot's process now, and not when the player is dropped or the program ends."""
        if isinstance(self.agent, OneAtATime):
            self.agent.close()

    def new_game(self) -> None:
        """A bot starts afresh at the next position, with all of its spare time."""
        if isinstance(self.agent, OneAtATime):
            self.agent.new_game()

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def rules(self) -> Rules:
        return self.spec.rules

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
        return self.answer([position_of(self.rules, moves, actions, board)], temperature, seed)[0]

    def move_many(
        self, games: Iterable[object], *, temperature: float | None = None, seed: int | None = None
    ) -> list[MoveReply]:
        """Answer these positions as one batch, in order. Each is what `move` takes first."""
        if isinstance(games, str):
            raise BadRequest('move_many takes a list of positions, such as ["44", "4453"]')
        positions = []
        for index, game in enumerate(games):
            try:
                positions.append(position := position_of(self.rules, game))
                position.require_playing()
            except LeagueError as error:
                raise type(error)(f"games[{index}]: {error.message}", error.field) from None
        return self.answer(positions, temperature, seed)

    def answer(
        self,
        positions: Sequence[Position],
        temperature: float | None = None,
        seed: int | None = None,
    ) -> list[MoveReply]:
        """With a seed, each position gets the reply that it would get alone."""
        for position in positions:
            one_set({self.name: self.rules, "the position": position.rules})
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
        mixed = seeds_for(boards, seeds)
        if isinstance(self.agent, OneAtATime):  # A function is told the moves too.
            actions = np.array(list(map(self.agent.move, positions, mixed.tolist())))
            evaluation = only_moves(self.rules, actions)
        else:
            evaluation, actions = self.decide(boards, mixed, temperature)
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
            if (actions < 0).any() or not legal_mask(self.rules, boards)[
                np.arange(len(boards)), actions
            ].all():
                raise ValueError("it chose an illegal move")
        except LeagueError:
            raise
        except Exception as error:
            raise AgentFailed(f"{self.name} failed: {error}") from error
        return evaluation, actions

    def take_turn(self, games: Games, rows: Ints, seeds: Ints) -> dict[int, Forfeit]:
        """Moves in each of these games, but for those that it forfeits."""
        moves = games.moves(rows) if isinstance(self.agent, OneAtATime) else None
        actions, forfeits = self.moves_or_forfeits(games.boards[rows], seeds, moves)
        games.play(rows[actions >= 0], actions[actions >= 0])
        if forfeits:
            games.forfeit(rows[actions < 0])
        return {int(rows[row]): forfeit for row, forfeit in forfeits.items()}

    def moves_or_forfeits(
        self, boards: Boards, seeds: Ints, moves: Sequence[str] | None = None
    ) -> tuple[Ints, dict[int, Forfeit]]:
        """The actions; and by row, a bot's forfeits, whose rows have the action -1."""
        if not isinstance(self.agent, OneAtATime):
            return self.decide(boards, seeds)[1], {}
        actions, forfeits = np.full(len(boards), -1), {}
        for row, board in enumerate(unpacked(self.rules, boards)):
            position = Position(self.rules, *board, moves[row] if moves else None)
            if isinstance(answer := self.move_or_forfeit(position, int(seeds[row])), Forfeit):
                forfeits[row] = answer
            else:
                actions[row] = answer
        return actions, forfeits

    def move_or_forfeit(self, position: Position, seed: int) -> int | Forfeit:
        """For a bot. Its first forfeit of each kind is logged at once."""
        bot = self.agent
        assert isinstance(bot, OneAtATime)
        check_stop()
        try:
            return bot.move(position, seed)
        except Forfeit as forfeit:
            shown = self._causes_shown if bot.faults_shown is None else bot.faults_shown
            if (kind := f"{type(forfeit).__name__} {forfeit.cause}") not in shown:
                shown.add(kind)
                logger.warning("a forfeit: %s", forfeit.in_full, extra={"traceback": True})
            return forfeit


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
