"""A league, and what changes it: publishing, admitting, retiring and pruning."""

import contextlib
import errno
import functools
import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel

from c4league.errors import BadRequest
from c4league.league.aliases import alias_files
from c4league.league.card import (
    CARD_FILE,
    LEVEL_NAMES,
    Card,
    Member,
    Training,
    require_name,
    sha256_of,
)
from c4league.league.contents import (
    GIVEN_IDS,
    MATCHES,
    PRUNED,
    RETIRED,
    TITLES,
    Contents,
    bundled_paths,
)
from c4league.league.entrants import ENTRANT_FILE, ENTRANTS, Entrant, EntrantCard, Submission
from c4league.runtime.files import (
    flush_to_disk,
    read_json,
    remove_abandoned,
    temporary_beside,
    write_atomically,
)


@dataclass(frozen=True)
class League(Contents):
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


def _library_versions(framework: str) -> dict[str, str]:
    names = ["connect4-league", "ray", "open_spiel", "numpy"]
    names.append("torch" if framework == "torch" else "tensorflow")
    return {name: metadata.version(name) for name in names}
