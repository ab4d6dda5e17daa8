"""Many games between a learner and its opponents, as arrays. Each opponent gets one batch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from c4league.agents.base import draw
from c4league.agents.bots import FileSpec
from c4league.agents.given import AgentLike, spec_of
from c4league.agents.kinds import MemberSpec
from c4league.agents.player import Player, load_player
from c4league.errors import AgentFailed, BadRequest, quoted
from c4league.game import bitboard
from c4league.game.bitboard import CELLS, COLUMNS, DRAW, PLAYING, Boards, Flags, Floats, Ints
from c4league.league.store import League
from c4league.nets.inputs import PUBLIC_LAYOUTS

LONGEST_OPENING = 20
MOST_FALSE_STARTS = 50  # In a row: games that were over before the learner's first move.
REPLIES_KEPT = 50_000  # For each opponent; about 4 MB.
_FIRST_SEAT_CHANCE = {"both": 0.5, "first": 1.0, "second": 0.0}
_LAYOUTS_BY_SEAT = ("open-spiel", "kaggle")  # The others show the board as the mover sees it.


class _KeptReplies:
    """For a member whose move depends on the board alone. Games repeat their early positions."""

    def __init__(self, player: Player) -> None:
        self._player, self._known = player, dict[int, int]()

    def __call__(self, boards: Boards, seeds: Ints) -> Ints:
        if len(self._known) > REPLIES_KEPT:
            self._known.clear()
        keys = boards.sum(axis=1).tolist()  # The sum is unique to a position.
        if new := {key: row for row, key in enumerate(keys) if key not in self._known}:
            rows = list(new.values())
            actions = self._player.decide(boards[rows], seeds[rows])[1]
            self._known.update(zip(new, actions.tolist(), strict=True))
        return np.array([self._known[key] for key in keys])


class Tables:
    """Between calls, the learner is to move in each game that isn't over."""

    def __init__(
        self,
        count: int,
        *,
        opponent: AgentLike | Sequence[AgentLike] = "best@0",
        layout: str = "open-spiel",
        seat: Literal["both", "first", "second"] = "both",
        opening: int = 4,
        move_time: float | None = None,
        league: str | Path | None = None,
        bundled: bool = True,
    ) -> None:
        require_among("layout", layout, list(PUBLIC_LAYOUTS))
        require_among("seat", seat, list(_FIRST_SEAT_CHANCE))
        if opening not in range(LONGEST_OPENING + 1):
            raise BadRequest(f"opening is 0 to {LONGEST_OPENING} moves, not {quoted(opening)}")
        if count < 1:
            raise BadRequest(f"num_envs must be 1 or more, not {count}")
        given = [opponent] if isinstance(opponent, str) else opponent
        if not (given := given if isinstance(given, Sequence) else [given]):
            raise BadRequest("opponent is an empty list")
        opened = League.existing(league, bundled)
        specs = [spec_of(each, opened, move_time) for each in given]
        specs = [replace(s, games_at_once=count) if isinstance(s, FileSpec) else s for s in specs]
        self._lots = np.array([specs.index(spec) for spec in specs])  # A repeat adds weight.
        self._players = {lot: load_player(specs[lot]) for lot in dict.fromkeys(self._lots.tolist())}
        self._kept = {
            lot: _KeptReplies(player)
            for lot, player in self._players.items()
            if type(player.spec) is MemberSpec and not player.spec.temperature
        }
        self._names = np.array([spec.name for spec in specs], object)
        self.layout, self._by_seat = PUBLIC_LAYOUTS[layout], layout in _LAYOUTS_BY_SEAT
        self._first_seat_chance, self._opening = _FIRST_SEAT_CHANCE[seat], int(opening)

        self.boards = np.zeros((count, 2), np.int64)
        self.over = np.ones(count, np.bool_)
        self.rewards = np.zeros(count)
        self.marks = np.ones(count, np.int64)  # The learner's: 1 moves first, and 2 second.
        self.illegal = np.zeros(count, np.bool_)
        self.forfeits: dict[int, str] = {}  # The opponents', by game, in the last call.
        self._opponents = np.zeros(count, np.int64)
        self._columns = np.zeros((count, CELLS), np.uint8)

    def reset(self, generator: np.random.Generator, chosen: Flags) -> None:
        """Start the chosen games again. The others stay as they are, over or not."""
        self.illegal[chosen] = False
        self.forfeits = {game: why for game, why in self.forfeits.items() if not chosen[game]}
        self._start_and_reply(np.flatnonzero(chosen), generator)

    def step(self, actions: Ints, generator: np.random.Generator) -> None:
        """A game that was over starts again, and its action is ignored."""
        fresh, going = np.flatnonzero(self.over), np.flatnonzero(~self.over)
        self.rewards[:], self.illegal[:], self.forfeits = 0, False, {}
        legal = bitboard.legal_mask(self.boards)[going, actions[going]]
        if not legal.all():
            lost, going = going[~legal], going[legal]
            self.over[lost], self.illegal[lost], self.rewards[lost] = True, True, -1
        self._play(going, actions[going], worth=1)
        self._start_and_reply(fresh, generator)

    def observations(self) -> Floats:
        """The last one of a game is still from the learner's side."""
        boards = self.boards
        if not self._by_seat and self.over.any():
            boards = boards.copy()
            boards[:, 0] ^= boards[:, 1] * self._opponent_to_move()
        return self.layout.observe(boards)

    def masks(self) -> Flags:
        """Everything is allowed in a finished game, since a sampler can't draw from nothing."""
        return bitboard.legal_mask(self.boards) | self.over[:, None]

    def opponents(self) -> np.ndarray:
        return self._names[self._opponents]

    def moves(self, games: Ints) -> list[str]:
        return [text.decode() for text in self._columns.view(f"S{CELLS}")[games, 0].tolist()]

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _start_and_reply(self, fresh: Ints, generator: np.random.Generator) -> None:
        for _ in range(MOST_FALSE_STARTS):
            if len(fresh):
                self._start(fresh, generator)
            self._reply(generator)
            if not len(fresh := fresh[self.over[fresh]]):
                return
            causes = [self.forfeits.pop(game, "") for game in fresh.tolist()]
        raise AgentFailed(f"no game can start, as the opponent keeps forfeiting: {max(causes)}")

    def _start(self, games: Ints, generator: np.random.Generator) -> None:
        self.boards[games], self._columns[games], self.over[games] = 0, 0, False
        self.marks[games] = 1 + (generator.random(len(games)) >= self._first_seat_chance)
        self._opponents[games] = self._lots[generator.integers(len(self._lots), size=len(games))]
        lengths = generator.integers(self._opening + 1, size=len(games))
        actions = generator.integers(COLUMNS, size=(self._opening, len(games)))
        for ply in range(lengths.max()):
            wanted = (lengths > ply) & ~self.over[games]
            rows, chosen = games[wanted], actions[ply, wanted]
            if ply >= bitboard.ROWS:  # A column may be full by now.
                seeds = generator.integers(2**63, size=len(rows))
                chosen = draw(bitboard.legal_mask(self.boards[rows]), seeds)
            self._play(rows, chosen, worth=0)
        self.rewards[games] = 0

    def _reply(self, generator: np.random.Generator) -> None:
        waiting = self._opponent_to_move() & ~self.over
        for lot, player in self._players.items():
            if not len(games := np.flatnonzero(waiting & (self._opponents == lot))):
                continue
            boards, seeds = self.boards[games], generator.integers(2**63, size=len(games))
            if lot in self._kept:
                self._play(games, self._kept[lot](boards, seeds), worth=-1)
                continue
            history = self.moves(games).__getitem__
            actions, forfeits = player.moves_or_forfeits(boards, seeds, history)
            for row, forfeit in forfeits.items():
                self.over[games[row]], self.rewards[games[row]] = True, 1
                self.forfeits[int(games[row])] = forfeit.message
            self._play(games[actions >= 0], actions[actions >= 0], worth=-1)

    def _play(self, games: Ints, actions: Ints, worth: int) -> None:
        """`worth` is the reward if a move wins."""
        boards = self.boards[games]
        self._columns[games, bitboard.plies(boards)] = actions + ord("1")
        self.boards[games] = boards = bitboard.after(boards, actions)
        statuses = bitboard.statuses(boards)
        self.over[games] = ended = statuses != PLAYING
        self.rewards[games] = worth * (ended & (statuses != DRAW))

    def _opponent_to_move(self) -> Flags:
        return bitboard.plies(self.boards) % 2 != self.marks - 1


def require_among(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise BadRequest(f"{name} is one of {', '.join(choices)}; not {quoted(value)}", name)
