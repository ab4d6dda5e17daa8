"""Finding what a league folder holds, and the bundled members behind it."""

import contextlib
import fnmatch
import functools
import logging
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from c4league.errors import BadRequest, MemberUnloadable, UnknownAgent, nearest, quoted
from c4league.game.rules import Rules
from c4league.league.aliases import ALIASES, AliasMove, alias_files, read_move
from c4league.league.card import CARD_FILE, ID, MEMBER_PREFIX, Card, Member, unloadable
from c4league.league.entrants import ENTRANTS, Entrant
from c4league.runtime.files import absolute, read_json

DEFAULT_FOLDER = Path("checkpoints")
MANIFEST = "bundled.json"
MATCHES, TITLES, RETIRED = "matches", "titles", "retired"
GIVEN_IDS = "_ids"  # An empty file for each, which outlasts its member. No id begins with _.
PRUNED = "_pruned"  # A folder for each pruned member, with only its card.
MEASURES = "_measures"

_VERSIONED = re.compile(rf"{ID.pattern}-v[0-9]+")
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the bundled league inside the package; a clone keeps it beside.
_IN_WHEEL, _IN_CLONE = _PACKAGE / "bundled", _PACKAGE.parent / "checkpoints"
BUNDLED_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CLONE

logger = logging.getLogger(__name__)


@functools.cache
def bundled_paths() -> frozenset[Path]:
    """The members' folders, match files and titles that ship with the package."""
    manifest = BUNDLED_FOLDER / MANIFEST
    names = read_json(manifest)["paths"] if manifest.exists() else []
    return frozenset(BUNDLED_FOLDER / name for name in names)


@functools.cache
def _bundled_names(folder: Path) -> frozenset[str]:
    return frozenset(path.name for path in bundled_paths() if path.parent == folder)


@dataclass(frozen=True)
class Contents:
    folder: Path
    bundled: bool = True
    # Aliases with the members that a service has loaded for them. These come before the folder's.
    held: tuple[tuple[str, Member], ...] = ()

    @classmethod
    def open(cls, folder: str | Path | None = None, bundled: bool = True) -> Self:
        """The folder need not exist yet. Its path is made absolute, since Tune changes folder."""
        path = absolute(DEFAULT_FOLDER if folder is None else folder)
        if path.exists() and not path.is_dir():
            raise BadRequest(f"the league {folder} is not a folder")
        if (path / CARD_FILE).exists():
            raise BadRequest(f"{folder} is one member; the league is the folder above it")
        return cls(path, bundled)

    @classmethod
    def existing(cls, folder: str | Path | None = None, bundled: bool = True) -> Self:
        """For reading, where a folder that was named but isn't there is a slip."""
        league = cls.open(folder, bundled)
        if folder is not None and not league.folder.exists():
            raise BadRequest(f"the league {folder} doesn't exist", "league")
        return league

    def entries(self, subfolder: str = "", pattern: str = "*") -> list[Path]:
        """The bundled entries, then the league's own; each once, where the two are one folder."""
        place, parent = self.folder / subfolder, BUNDLED_FOLDER / subfolder
        shipped = _bundled_names(parent)
        own = _visible_in(place) - (shipped if place == parent else set())
        return [
            folder / name
            for folder, names in ((parent, shipped if self.bundled else ()), (place, own))
            for name in sorted(fnmatch.filter(names, pattern))
        ]

    def ids(self) -> list[str]:
        """Retired and broken members too."""
        return list(self._member_folders())

    def members(self, rules: Rules | None = None, *, with_retired: bool = False) -> list[Member]:
        """Oldest first, of these rules or of all. A damaged card is left out, with a warning."""
        retired = set() if with_retired else self.retired()
        members = []
        for member_id, folder in self._member_folders().items():
            try:
                if member_id not in retired:
                    members.append(_read_member(folder))
            except MemberUnloadable as error:
                warn_once(error.message)
        members = [member for member in members if rules in (None, member.rules)]
        return sorted(members, key=lambda member: (member.card.published, member.id))

    def members_of(self, run: str) -> list[Member]:
        """Retired ones too."""
        return [member for member in self.members(with_retired=True) if member.card.run == run]

    def pruned(self, rules: Rules | None = None) -> list[Member]:
        """They have only their cards."""
        members = []
        for folder in self.entries(PRUNED):
            with contextlib.suppress(MemberUnloadable):
                members += [] if self._own(folder.name) else [_read_member(folder)]
        return [member for member in members if rules in (None, member.rules)]

    def all_cards(self) -> list[Card]:
        """Retired and pruned members' too, and the bundled ones' even if they are left out."""
        everyone = (*replace(self, bundled=True).members(with_retired=True), *self.pruned())
        return [member.card for member in everyone]

    def entrant_ids(self) -> list[str]:
        """Retired and broken ones too."""
        return [path.name for path in self.entries(ENTRANTS) if _VERSIONED.fullmatch(path.name)]

    def entrant_names(self) -> set[str]:
        """No run may have one of these."""
        return {each.rpartition("-v")[0] for each in self.entrant_ids()}

    def entrants(
        self, rules: Rules | None = None, *, with_retired: bool = False, name: str | None = None
    ) -> list[Entrant]:
        """By name and version. A damaged card is left out, with a warning."""
        entrants = []
        ids = {each for each in self.entrant_ids() if name in (None, each.rpartition("-v")[0])}
        for entrant_id in ids - (set() if with_retired else self.retired()):
            try:
                entrants.append(Entrant.read(self.folder / ENTRANTS / entrant_id))
            except MemberUnloadable as error:
                warn_once(error.message)
        entrants = [entrant for entrant in entrants if rules in (None, entrant.rules)]
        return sorted(entrants, key=lambda entrant: (entrant.card.name, entrant.card.version))

    def entrant(self, entrant_id: str) -> Entrant | None:
        folder = self.folder / ENTRANTS / entrant_id
        is_one = ID.fullmatch(entrant_id) and _VERSIONED.fullmatch(entrant_id) and folder.is_dir()
        return Entrant.read(folder) if is_one else None

    def member(self, member_id: str, field: str | None = "agent") -> Member:
        """By its id, or by an alias."""
        name = member_id.removeprefix(MEMBER_PREFIX).strip()
        if member := self._own(name) or dict(self.held).get(name):
            return member
        if files := alias_files(self.folder).get(name):
            move = read_move(files[-1])
            if move is None or move.id:
                return self.member_meant(name, move)
        if name in self.entrant_ids():
            raise UnknownAgent(f"{name} is an entrant, and only a member will do here", field)
        if versions := self.entrants(name=name):
            hint = f"; the entrant of that name answers to {versions[-1].id}"
        elif name in self._names_in(PRUNED):
            hint = " any more: it was pruned"
        elif name in self._names_in(GIVEN_IDS):
            hint = " any more: its files are gone"
        else:
            known = [*self.ids(), *self.entrant_ids(), *self.aliases(), "best", "perfect", "random"]
            hint = f"; the nearest: {', '.join(nearest(name, known))}"
        raise UnknownAgent(f"no member is named {quoted(name)}{hint}", field)

    def member_meant(self, alias: str, move: AliasMove | None) -> Member:
        if move is None:
            raise unloadable(alias, f"a file of that alias in {ALIASES} is damaged")
        member = self._own(move.id or "")
        if member is None or member.card.fingerprint != move.fingerprint:
            raise unloadable(f"{move.id}, of the alias {alias},", "its files are gone")
        return member

    def aliases(self) -> dict[str, Member]:
        """Those whose members are there."""
        found = {}
        for name, files in alias_files(self.folder).items():
            with contextlib.suppress(MemberUnloadable):
                found[name] = self.member_meant(name, read_move(files[-1]))
        return found | dict(self.held)

    def retired(self) -> set[str]:
        return self._names_in(RETIRED)

    def _own(self, member_id: str) -> Member | None:
        if ID.fullmatch(member_id):
            own, shipped = self.folder / member_id, BUNDLED_FOLDER / member_id
            if own not in bundled_paths() and _holds_member(own):
                return _read_member(own)
            if self.bundled and shipped in bundled_paths():
                return _read_member(shipped)
        return None

    def _names_in(self, subfolder: str) -> set[str]:
        return {path.stem for path in self.entries(subfolder)}

    def _member_folders(self) -> dict[str, Path]:
        paths = (path for path in self.entries() if ID.fullmatch(path.name))
        return {path.name: path for path in paths if _holds_member(path)}


@functools.cache
def warn_once(message: str) -> None:
    logger.warning(message)


def _visible_in(folder: Path) -> set[str]:
    try:
        names = os.listdir(folder)  # noqa: PTH208  # Far quicker, with thousands of matches.
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return set()
    return {name for name in names if not name.startswith(".")}


def _holds_member(folder: Path) -> bool:
    return (folder / CARD_FILE).exists() or (folder / "rllib_checkpoint.json").exists()


def _read_member(folder: Path) -> Member:
    member = Member.read(folder)
    if member.id != folder.name:
        raise unloadable(
            folder.name,
            f"its card says {quoted(member.id)}; give the folder that name, or import it",
        )
    return member
