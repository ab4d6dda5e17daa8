"""A league folder and the bundled members behind it: finding, publishing, retiring."""

import contextlib
import errno
import fnmatch
import functools
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from c4league.errors import BadRequest, MemberUnloadable, UnknownAgent, nearest, quoted
from c4league.game.rules import Rules
from c4league.league.aliases import ALIASES, AliasMove, alias_files, read_move
from c4league.league.card import (
    CARD_FILE,
    ID,
    LEVEL_NAMES,
    MEMBER_PREFIX,
    Card,
    Member,
    Training,
    require_name,
    sha256_of,
    unloadable,
)
from c4league.league.entrants import ENTRANT_FILE, ENTRANTS, Entrant, EntrantCard, Submission
from c4league.runtime.files import (
    absolute,
    flush_to_disk,
    read_json,
    remove_abandoned,
    temporary_beside,
    write_atomically,
)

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
class League:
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

    def retire(self, member_id: str) -> None:
        if member_id not in (*self.ids(), *self.entrant_ids()):  # A broken one may be retired too.
            member_id = self.member(member_id, field=None).id
        note = {"format": 1, "retired": datetime.now(UTC).isoformat()}
        path = self.folder / RETIRED / f"{member_id}.json"
        write_atomically(path, json.dumps(note) + "\n", through_link=False)

    def reinstate(self, member_id: str) -> None:
        (self.folder / RETIRED / f"{member_id}.json").unlink(missing_ok=True)

    def prune(self, member: Member) -> None:
        """Its card stays, so that its games still count. It goes whole or not at all."""
        card = (member.folder / CARD_FILE).read_bytes()
        write_atomically(self.folder / PRUNED / member.id / CARD_FILE, card, through_link=False)
        gone = member.folder.rename(temporary_beside(member.folder))
        gone.unlink() if gone.is_symlink() else shutil.rmtree(gone)

    def require_unused(self, member_id: str) -> None:
        require_name(member_id)
        if member_id in (MATCHES, TITLES, RETIRED):
            raise BadRequest(
                f"the name {member_id} is reserved for one of the league's own folders"
            )
        if member_id in LEVEL_NAMES:
            raise BadRequest(f"the name {member_id} is reserved for the level of that name")
        if member_id in alias_files(self.folder):
            raise BadRequest(f"the name {member_id} is taken by an alias, for good")
        if member_id in self._taken_names():
            raise BadRequest(f"the id {member_id} is taken, for good, even if its member has gone")
        self.require_no_entrant(member_id)
        self.require_no_entrant(re.sub("-v[0-9]+$", "", member_id))

    def require_no_entrant(self, run: str) -> None:
        if run in self.entrant_names():
            raise BadRequest(f"the name {run} is taken by an entrant; choose another")

    def publish(
        self,
        training: Training,
        write_checkpoint: Callable[[Path], None],
        member_id: str | None = None,
    ) -> Member:
        """Add a member, by default the run's next. It appears whole or not at all."""
        self.require_no_entrant(training.run)
        with self.staging() as staging:
            write_checkpoint(staging)
            files = {path.name: sha256_of(path) for path in sorted(staging.iterdir())}
            for name in files:
                flush_to_disk(staging / name)
            while True:
                card = Card(
                    **training.model_dump(),
                    format=2,
                    id=member_id or f"{training.run}-v{self._next_number(training.run)}",
                    published=datetime.now(UTC),
                    versions=_library_versions(training.framework),
                    files=files,
                )
                write_atomically(staging / CARD_FILE, card.model_dump_json(indent=2) + "\n")
                try:
                    member = Member(staging.rename(self.folder / card.id), card)
                    break
                except OSError as error:  # Another run took the number first.
                    if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                        raise
                    if member_id:
                        self.require_unused(member_id)
        self._record_ids()
        return member

    @contextlib.contextmanager
    def staging(self) -> Iterator[Path]:
        """A hidden folder, to be filled and then given its name."""
        remove_abandoned(self.folder)
        (folder := temporary_beside(self.folder / "new")).mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def admit(self, submission: Submission, staging: Path) -> Entrant:
        """Add an entrant, as its name's next version. Its code is in `staging` already."""
        for path in filter(Path.is_file, staging.rglob("*")):
            flush_to_disk(path)
        version = self._next_number(submission.name)
        card = EntrantCard(**dict(submission), version=version, published=datetime.now(UTC))
        write_atomically(staging / ENTRANT_FILE, card.model_dump_json(indent=2) + "\n")
        (self.folder / ENTRANTS).mkdir(exist_ok=True)
        try:
            entrant = Entrant(staging.rename(self.folder / ENTRANTS / card.id), card)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            raise BadRequest(f"another command has just entered {card.id}; try again") from None
        self._record_ids()
        return entrant

    def _record_ids(self) -> None:
        """Those that came by copying, or from an earlier release, too."""
        folder = self.folder / GIVEN_IDS
        with contextlib.suppress(OSError):  # The member is in, and its matches will name it too.
            own = {*replace(self, bundled=False).ids(), *self.entrant_ids()}
            for member_id in own - self._names_in(GIVEN_IDS):
                write_atomically(folder / member_id, "", through_link=False)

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

    def _taken_names(self) -> set[str]:
        """Whatever has named a member. In an older league only matches and titles remember."""
        present = {path.name for path in (*self.entries(), *bundled_paths())}
        holders = {stem.partition("-")[2] for stem in self._names_in(TITLES)}
        players = map(_ids_in_match, self.entries(MATCHES, "*.json"))
        noted = map(self._names_in, (RETIRED, GIVEN_IDS, PRUNED, ENTRANTS))
        return present.union(*noted, alias_files(self.folder), holders, *players)

    def _next_number(self, run: str) -> int:
        taken = self._taken_names()
        matches = (re.fullmatch(rf"{re.escape(run)}-v([0-9]+)", name) for name in taken)
        return 1 + max((int(match[1]) for match in matches if match), default=0)

    def _member_folders(self) -> dict[str, Path]:
        paths = (path for path in self.entries() if ID.fullmatch(path.name))
        return {path.name: path for path in paths if _holds_member(path)}


@functools.cache
def warn_once(message: str) -> None:
    logger.warning(message)


class _Named(BaseModel):
    name: str


class _Sides(BaseModel):
    a: _Named
    b: _Named


@functools.lru_cache(100_000)
def _ids_in_match(path: Path) -> tuple[str, ...]:
    try:
        sides = _Sides.model_validate(read_json(path))
    except (OSError, ValueError):
        return ()
    return tuple(side.name.partition("@")[0] for side in (sides.a, sides.b))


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


def _library_versions(framework: str) -> dict[str, str]:
    names = ["connect4-league", "ray", "open_spiel", "numpy"]
    names.append("torch" if framework == "torch" else "tensorflow")
    return {name: metadata.version(name) for name in names}
