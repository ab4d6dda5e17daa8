"""Many games between a learner and its opponents, as arrays. Each opponent gets one batch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from cachetools import FIFOCache

from c4league.agents.kinds import MemberSpec
from c4league.agents.player import Player, load_player
from c4league.bots.files import FileSpec
from c4league.bots.memory import KEEPS_ITS_GAME
from c4league.errors import AgentFailed, BadRequest, quoted
from c4league.game import bitboard
from c4league.game.bitboard import Boards, Flags, Floats, Ints
from c4league.game.drawing import draw
from c4league.game.games import Games
from c4league.game.observation import sides_of
from c4league.game.rules import Rules, rules_if_given
from c4league.league.contents import warn_once
from c4league.league.store import League
from c4league.names.given import AgentLike, rules_of, spec_of
from c4league.names.levels import require_quick
from c4league.nets.inputs import PUBLIC_LAYOUTS, layouts

LONGEST_OPENING = 20
MOST_FALSE_STARTS = 50  # In a row: games that were over before the learner's first move.
REPLIES_KEPT = 50_000  # For each opponent; about 5 MB.
_FIRST_SEAT_CHANCE = {"both": 0.5, "first": 1.0, "second": 0.0}
_LAYOUTS_BY_SEAT = ("open-spiel", "kaggle")  # The others show the board as the mover sees it.


class Tables(Games):
    """Between calls, the learner is to move in each game that isn't over."""

    def __init__(
        self,
        count: int,
        *,
        opponent: AgentLike | Sequence[AgentLike] = "best@0",
        rules: Rules | str | None = None,
        layout: str = "open-spiel",
        seat: Literal["both", "first", "second"] = "both",
        opening: int = 4,
        move_time: float | None = None,
        spare_time: float | None = None,
        league: str | Path | None = None,
        bundled: bool = True,
    ) -> None:
        require_among("layout", layout, PUBLIC_LAYOUTS)
        require_among("seat", seat, list(_FIRST_SEAT_CHANCE))
        if count < 1:
            raise BadRequest(f"num_envs must be 1 or more, not {count}")
        given = [opponent] if isinstance(opponent, str) else opponent
        if not (given := given if isinstance(given, Sequence) else [given]):
            raise BadRequest("opponent is an empty list")
        opened = League.existing(league, bundled)
        rules = rules_of(given, opened, rules_if_given(rules))
        if opening not in range((longest := min(LONGEST_OPENING, rules.cells // 2 - 1)) + 1):
            raise BadRequest(f"opening is 0 to {longest} moves, not {quoted(opening)}")
        specs = [spec_of(each, opened, rules, move_time, spare_time) for each in given]
        for spec in specs:
            require_quick(spec)
        specs = [replace(s, games_at_once=count) if isinstance(s, FileSpec) else s for s in specs]
        self._lots = np.array([specs.index(spec) for spec in specs])  # A repeat adds weight.
        self._players = {lot: load_player(specs[lot]) for lot in dict.fromkeys(self._lots.tolist())}
        # For members whose move depends on the board alone. Games repeat their early positions.
        self._kept = {
            lot: FIFOCache[bytes, int](REPLIES_KEPT)
            for lot, player in self._players.items()
            if type(player.spec) is MemberSpec and not player.spec.temperature
        }
        self._names = np.array([spec.name for spec in specs], object)
        self._opens = np.array([opening > 0 and not spec.needs_empty_board for spec in specs])
        for name in self._names[~self._opens] if opening else ():
            warn_once(f"{name} {KEEPS_ITS_GAME}, so its games start from the empty board")
        self.layout, self._by_seat = layouts(rules)[layout], layout in _LAYOUTS_BY_SEAT
        self._first_seat_chance, self._opening = _FIRST_SEAT_CHANCE[seat], int(opening)

        super().__init__(rules, bitboard.empty_boards(rules, count))
        self.over[:] = True
        self.marks = np.ones(count, np.int64)  # The learner's: 1 moves first, and 2 second.
        self.illegal = np.zeros(count, np.bool_)
        self.forfeits: dict[int, str] = {}  # The opponents', by game, in the last call.
        self._opponents = np.zeros(count, np.int64)

    @property
    def rewards(self) -> np.ndarray:
        """Of the last step."""
        return np.where(self.over, self.half_points(self.marks == 1) - 1.0, 0.0)

    def reset(self, generator: np.random.Generator, chosen: Flags) -> None:
        """Start the chosen games again. The others stay as they are, over or not."""
        self.illegal[chosen] = False
        self.forfeits = {game: why for game, why in self.forfeits.items() if not chosen[game]}
        self._start_and_reply(np.flatnonzero(chosen), generator)

    def step(self, actions: Ints, generator: np.random.Generator) -> None:
        """A game that was over starts again, and its action is ignored."""
        fresh, going = np.flatnonzero(self.over), np.flatnonzero(~self.over)
        self.illegal[:], self.forfeits = False, {}
        legal = bitboard.legal_mask(self.rules, self.boards)[going, actions[going]]
        if not legal.all():
            lost, going = going[~legal], going[legal]
            self.illegal[lost] = True
            self.forfeit(lost)
        self.play(going, actions[going])
        self._start_and_reply(fresh, generator)

    def observations(self) -> Floats:
        """The last one of a game is still from the learner's side."""
        boards = self.boards
        if not self._by_seat and self.over.any():
            mover, occupied = sides_of(boards := boards.copy())
            mover ^= occupied * self.has_turn(self.marks == 2)[:, None]
        return self.layout.observe(boards)

    def masks(self) -> Flags:
        """Everything is allowed in a finished game, since a sampler can't draw from nothing."""
        return bitboard.legal_mask(self.rules, self.boards) | self.over[:, None]

    def opponents(self) -> np.ndarray:
        return self._names[self._opponents]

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
        self.restart(games)
        self.marks[games] = 1 + (generator.random(len(games)) >= self._first_seat_chance)
        self._opponents[games] = self._lots[generator.integers(len(self._lots), size=len(games))]
        lengths = generator.integers(self._opening + 1, size=len(games))
        lengths *= self._opens[self._opponents[games]]
        actions = generator.integers(self.rules.columns, size=(self._opening, len(games)))
        for ply in range(lengths.max()):
            wanted = (lengths > ply) & ~self.over[games]
            rows, chosen = games[wanted], actions[ply, wanted]
            if ply >= self.rules.rows:  # A column may be full by now.
                seeds = generator.integers(2**63, size=len(rows))
                chosen = draw(bitboard.legal_mask(self.rules, self.boards[rows]), seeds)
            self.play(rows, chosen)

    def _reply(self, generator: np.random.Generator) -> None:
        waiting = self.has_turn(self.marks == 2) & ~self.over
        for lot, player in self._players.items():
            if not len(games := np.flatnonzero(waiting & (self._opponents == lot))):
                continue
            seeds = generator.integers(2**63, size=len(games))
            if lot in self._kept:
                self.play(games, _kept_replies(player, self._kept[lot], self.boards[games], seeds))
            else:
                forfeits = player.take_turn(self, games, seeds)
                self.forfeits |= {game: forfeit.message for game, forfeit in forfeits.items()}


def _kept_replies(player: Player, kept: FIFOCache[bytes, int], boards: Boards, seeds: Ints) -> Ints:
    keys = boards.view(f"V{boards[0].nbytes}")[:, 0].tolist()
    replies = {key: kept.get(key) for key in keys}
    if new := {key: row for row, key in enumerate(keys) if replies[key] is None}:
        rows = list(new.values())
        found = dict(zip(new, player.decide(boards[rows], seeds[rows])[1].tolist(), strict=True))
        kept.update(found)
        replies |= found
    return np.array([replies[key] for key in keys])


def require_among(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise BadRequest(f"{name} is one of {', '.join(choices)}; not {quoted(value)}", name)
