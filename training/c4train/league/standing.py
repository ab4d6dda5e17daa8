"""How the learner stands against its pool: whom to play, when to snapshot, and if it has stalled.

It is kept in the run's folder as `pool.json`, for people to read and for a resumed run.
"""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from c4league.errors import BadRequest
from c4league.runtime.files import read_json, write_atomically
from c4train.play.pool import Outcomes

FILE = "pool.json"
GAMES_REMEMBERED = 200  # Against each opponent. The learner changes, so older results fade.
HARDNESS = 2  # The power of the failure rate in a weight, as in AlphaStar's league.
LEAST_WEIGHT = 0.005  # A beaten opponent is still met now and then, so that forgetting shows.
STALL_ITERATIONS, STALL_WINDOWS = 10, 5  # Both without a snapshot; a window is `min_games`.


class Tally(BaseModel):
    games: float = 0
    points: float = 0  # A draw counts half.

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(games=self.games + other.games, points=self.points + other.points)


class Standing(BaseModel):
    format: Literal[1] = 1
    table: dict[str, Tally] = {}
    window: list[Tally] = []  # The latest iterations since the last snapshot.
    iterations_since_snapshot: int = 0
    games_since_snapshot: int = 0
    exploiters_trained: int = 0

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate(read_json(folder / FILE))
        except FileNotFoundError:
            return cls()
        except ValueError as error:
            raise BadRequest(f"{folder / FILE} is damaged; delete it to go on without") from error

    def write(self, folder: Path) -> None:
        write_atomically(folder / FILE, self.model_dump_json(indent=1) + "\n")

    def add(self, outcomes: Outcomes, min_games: int) -> None:
        """One iteration's games."""
        new: dict[str, Tally] = {}
        for (name, _, half_points), games in outcomes.items():
            new[name] = new.get(name, Tally()) + Tally(games=games, points=games * half_points / 2)
        for name, tally in new.items():
            old = self.table.get(name, Tally())
            kept = min(1, max(0, GAMES_REMEMBERED - tally.games) / max(1, old.games))
            self.table[name] = Tally(games=kept * old.games, points=kept * old.points) + tally
        self.window.append(sum(new.values(), Tally()))
        while sum(tally.games for tally in self.window[1:]) >= min_games:
            del self.window[0]
        self.iterations_since_snapshot += 1
        self.games_since_snapshot += outcomes.total()

    def weight(self, opponent: str, matchmaking: str) -> float:
        if matchmaking == "uniform":
            return 1.0
        tally = self.table.get(opponent, Tally())
        failures = 1 - (tally.points + 0.5) / (tally.games + 1)  # A newcomer starts at even odds.
        return max(failures**HARDNESS, LEAST_WEIGHT)

    def has_passed(self, threshold: float, min_games: int) -> bool:
        """In the last iteration, and over the latest `min_games` or more."""
        total = sum(self.window, Tally())
        return total.games >= min_games and all(
            tally.points > threshold * tally.games for tally in (total, self.window[-1])
        )

    def has_stalled(self, min_games: int) -> bool:
        return (
            self.iterations_since_snapshot >= STALL_ITERATIONS
            and self.games_since_snapshot >= STALL_WINDOWS * min_games
        )

    def note_snapshot(self) -> None:
        self.window, self.iterations_since_snapshot, self.games_since_snapshot = [], 0, 0
