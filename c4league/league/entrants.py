"""An entrant: somebody else's bot, as a card beside a copy of its code. Neither ever changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from c4league.errors import MemberUnloadable
from c4league.game.rules import Rules
from c4league.league.card import ID
from c4league.runtime.files import read_json

ENTRANTS = "_entrants"
ENTRANT_FILE = "entrant.json"
CODE = "agent"

# What any bot remembers.
# "none": one copy can answer for every game.
# "harmless": each game needs its own copy, but may start anywhere.
# "game": a copy must be shown its game from the empty board.
# "process": likewise, and what it keeps is outside its own code, so it plays one game at a time.
Memory = Literal["none", "harmless", "game", "process"]
NEEDING_EMPTY_BOARD = ("game", "process")


class Submission(BaseModel, frozen=True):
    """What was handed in, and what trying it showed."""

    name: str = Field(pattern=f"^{ID.pattern}$")
    rules: Rules
    source: str  # The name of its file or folder.
    digest: str
    function: str | None  # None means the last callable.
    memory: Memory
    warnings: tuple[str, ...] = ()  # Of what would crash on Kaggle.


class EntrantCard(Submission, frozen=True):
    format: Literal[1] = 1
    version: int = Field(ge=1)
    published: AwareDatetime

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def fingerprint(self) -> str:
        return self.digest[:16]


@dataclass(frozen=True)
class Entrant:
    folder: Path
    card: EntrantCard

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            card = EntrantCard.model_validate(read_json(folder / ENTRANT_FILE))
        except (OSError, ValueError) as error:
            cause = "is missing" if isinstance(error, FileNotFoundError) else "is damaged"
            problems = error.errors() if isinstance(error, ValidationError) else []
            if any(each["loc"] == ("format",) for each in problems):
                cause = "has a format that this release doesn't know; upgrade connect4-league"
            raise unplayable(folder.name, f"{ENTRANT_FILE} {cause}") from error
        if card.id != folder.name:
            raise unplayable(folder.name, f"its card says {card.id}; give the folder that name")
        return cls(folder, card)

    @property
    def id(self) -> str:
        return self.card.id

    @property
    def name(self) -> str:
        """What it answers to as an agent."""
        return self.card.id

    @property
    def rules(self) -> Rules:
        return self.card.rules

    @property
    def code(self) -> Path:
        return self.folder / CODE

    @property
    def needs_empty_board(self) -> bool:
        return self.card.memory in NEEDING_EMPTY_BOARD


def latest_of(entrants: Iterable[Entrant]) -> list[Entrant]:
    """Each name's highest version."""
    by_version = sorted(entrants, key=lambda entrant: entrant.card.version)
    return list({entrant.card.name: entrant for entrant in by_version}.values())


def unplayable(entrant_id: str, cause: str) -> MemberUnloadable:
    return MemberUnloadable(f"entrant {entrant_id} can't be loaded: {cause}", "agent")
