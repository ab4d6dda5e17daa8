"""An entrant as an agent, and the name that it gets from its file's."""

import functools
import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Self

from c4league.bots.files import SandboxSpec
from c4league.bots.playing import FileBot
from c4league.bots.submissions import digest_of
from c4league.errors import BadRequest
from c4league.league.entrants import Entrant, unplayable
from c4league.league.matches import Side

LONGEST_NAME = 56  # Its version must fit in an id too.
# Letters that Unicode doesn't take apart into a plain one and an accent.
_PLAINLY = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


@dataclass(frozen=True, kw_only=True)
class EntrantSpec(SandboxSpec):
    entrant: Entrant
    in_league = True

    @classmethod
    def of(cls, entrant: Entrant) -> Self:
        card = entrant.card
        return cls(
            card.rules, entrant.code, card.function, card.id, memory=card.memory, entrant=entrant
        )

    @property
    def side(self) -> Side:
        return Side(name=self.name, fingerprint=self.entrant.card.fingerprint)

    def require_ready(self) -> None:
        self._verify()
        super().require_ready()

    def load(self) -> FileBot:
        self._verify()
        known = self.known
        known.warnings = known.warnings or [*self.entrant.card.warnings]  # `enter` has said them.
        return super().load()

    def _verify(self) -> None:
        try:
            files = ((path, path.lstat()) for path in self.path.rglob("*"))
            changes = hash(frozenset((path, s.st_ctime_ns, s.st_size) for path, s in files))
            digest = _digest(self.entrant, changes)
        except (OSError, BadRequest) as error:
            raise unplayable(self.name, "its code is missing, or can't be read") from error
        if digest != self.entrant.card.digest:
            raise unplayable(self.name, "its code has been altered since it was entered")


@functools.lru_cache(4096)
def _digest(entrant: Entrant, _changes: int) -> str:
    return digest_of(entrant.code)


def name_from(text: str) -> str:
    """ "Zoë Smith (2)" gives zoe-smith-2. Where letters are lost, a digest keeps names apart."""
    folded = unicodedata.normalize("NFKD", text).casefold().translate(_PLAINLY)
    letters = "".join(each for each in folded if not unicodedata.combining(each))
    name = re.sub(r"[^a-z0-9_]+", "-", re.sub("['\u2019]", "", letters)).strip("-_")
    is_lossy = re.search(r"[^\W\0-\x7f]|[\udc80-\udcff]", letters)
    if name and not is_lossy and len(name) <= LONGEST_NAME:
        return name
    digest = hashlib.sha256(folded.encode(errors="backslashreplace")).hexdigest()[:6]
    return f"{name[: LONGEST_NAME - 7] or 'bot'}-{digest}"
