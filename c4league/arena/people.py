"""People's finished games, in SQLite. They are the clients' own word, so no rating reads them."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from c4league.arena.schemas import GameRecord
from c4league.errors import BadRequest, NotSaved, Overloaded
from c4league.game.position import Position, Status
from c4league.game.rules import Rules

DEFAULT_STATE = Path("runs/.matches")  # No run can have that name.
FILE = "games.sqlite"
FORMAT = 1
MOST_GAMES = 500_000  # Under 100 MB. A full store refuses more, so that nobody can flush it.
MOST_AGENTS_LISTED, GAMES_A_PAGE = 1000, 1000
BUSY_SECONDS = 5
PERSON = "person"

_TABLE = f"""
    CREATE TABLE IF NOT EXISTS games (
        key BLOB NOT NULL UNIQUE,
        rules TEXT NOT NULL,
        agent TEXT NOT NULL,
        moves TEXT NOT NULL,
        side INTEGER NOT NULL,
        winner INTEGER NOT NULL,
        time TEXT NOT NULL
    );
    PRAGMA user_version = {FORMAT};
"""
_BY_WINNER: tuple[Status, ...] = ("draw", "first_wins", "second_wins")


class PersonsGame(GameRecord):
    time: str = Field(description="When it was sent, to the minute, in UTC.")


class AgainstAgent(BaseModel):
    """Counted for the people."""

    agent: str
    games: int
    wins: int
    draws: int
    losses: int


class PeopleReply(BaseModel):
    agents: list[AgainstAgent] = Field(description="The most played first, and 1,000 at most.")


@dataclass(frozen=True)
class PeoplesGames:
    """Any number of processes may share one."""

    folder: Path

    def create(self) -> None:
        with self._opened("rwc"):
            pass

    def add(self, game: Position, agent: str, side: int, token: str | None) -> PersonsGame:
        """The same game and token again add nothing. Only a digest of the token is kept."""
        if game.status == "playing":
            raise BadRequest(f"the game isn't finished after {game.ply} moves", "moves")
        fields = (game.rules.name, agent, game.moves, side, _BY_WINNER.index(game.status))
        key = hashlib.sha256(ascii((token, *fields)).encode()).digest()[:16]
        with self._opened("rwc") as database:
            database.execute(
                "INSERT OR IGNORE INTO games SELECT ?, ?, ?, ?, ?, ?, ? "
                "WHERE (SELECT coalesce(max(rowid), 0) FROM games) < ?",
                (key, *fields, f"{datetime.now(UTC):%Y-%m-%dT%H:%MZ}", MOST_GAMES),
            )
            if row := database.execute("SELECT * FROM games WHERE key = ?", [key]).fetchone():
                return _record(row)
        raise NotSaved(f"{FILE} is full, at {MOST_GAMES:,} games")

    def summary(self, rules: Rules) -> PeopleReply:
        if not (self.folder / FILE).exists():
            return PeopleReply(agents=[])
        with self._opened("rw") as database:
            rows = database.execute(
                "SELECT agent, count(*) AS games, sum(winner = side) AS wins, "
                "sum(winner = 0) AS draws, sum(winner = 3 - side) AS losses "
                "FROM games WHERE rules = ? GROUP BY agent ORDER BY games DESC, agent LIMIT ?",
                (rules.name, MOST_AGENTS_LISTED),
            )
            return PeopleReply(agents=[AgainstAgent(**row) for row in rows])

    def records(self, rules: Rules) -> Iterator[PersonsGame]:
        """The oldest first, a page at a time, so that a slow reader holds up no service."""
        if not (self.folder / FILE).exists():
            raise BadRequest(
                f"there are no people's games in {self.folder}; give the --state folder of a "
                "service that was started with --keep-games"
            )
        query, last = "SELECT rowid, * FROM games WHERE rowid > ? AND rules = ? ORDER BY rowid", 0
        while True:
            with self._opened("rw") as database:
                rows = database.execute(query, (last, rules.name)).fetchmany(GAMES_A_PAGE)
            if not rows:
                return
            last = rows[-1]["rowid"]
            yield from map(_record, rows)

    @contextlib.contextmanager
    def _opened(self, mode: str) -> Iterator[sqlite3.Connection]:
        path = self.folder / FILE
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(f"{path.as_uri()}?mode={mode}", BUSY_SECONDS, uri=True)
            with contextlib.closing(database), database:
                database.row_factory = sqlite3.Row
                if (stored := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                    raise BadRequest(f"{FILE} was made by a later release; upgrade to open it")
                if not stored:
                    database.executescript(_TABLE)
                yield database
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise Overloaded(f"another program is holding {FILE}; try again") from error
            cause = getattr(error, "strerror", None) or error
            raise NotSaved(f"{FILE} in the --state folder can't be used: {cause}") from error


def _record(row: sqlite3.Row) -> PersonsGame:
    first, second = (PERSON, row["agent"])[:: 1 if row["side"] == 1 else -1]
    return PersonsGame(
        first=first,
        second=second,
        moves=row["moves"],
        status=_BY_WINNER[row["winner"]],
        opening=0,
        rules=row["rules"],
        time=row["time"],
    )
