"""Taking in other people's bots: finding them, freezing and trying each, and rating it."""

import contextlib
import functools
import statistics
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from c4league.agents.kinds import MemberSpec
from c4league.arena.ladder import LEVEL_TEMPERATURE, play_and_keep, rated_among
from c4league.arena.placing import place
from c4league.arena.threads import on_every_core
from c4league.bots.files import SandboxSpec
from c4league.bots.submissions import MAIN, freeze, is_junk, is_submission, stem
from c4league.errors import BadRequest, MemberUnloadable, quoted
from c4league.game.rules import Rules
from c4league.league.card import ID
from c4league.league.entrants import CODE, Entrant, Submission
from c4league.league.in_use import uses
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.names.entrants import LONGEST_NAME, EntrantSpec, name_from
from c4league.names.given import on_clock
from c4league.runtime.files import absolute
from c4league.runtime.printable import printable

OPPONENTS, GAMES = 5, 40
MATCH_SECONDS = 20  # A slow bot's match ends with the pair that passes this.
_NOBODYS_NAMES = ("main", "submission")
# Surely meant as a bot, so they are refused, and not passed over like a teacher's notes.
_WRONG_KINDS = {".py", ".pyc", ".ipynb", ".rar", ".7z", ".gz", ".xz", ".bz2", ".zip", ".tar"}


class HandedIn(NamedTuple):
    path: Path
    name: str | None = None  # None takes it from the path.
    function: str | None = None


def submissions_in(folder: Path, league: League) -> tuple[list[Path], list[Path]]:
    """What is meant as a bot, and the other files."""
    if not folder.is_dir():
        raise BadRequest(f"--each takes a folder of bots, and {quoted(str(folder), 200)} is none")
    bots, others = list[Path](), list[Path]()
    for path in sorted(folder.iterdir()):
        if not (path.name.startswith(".") or is_junk(path.name) or absolute(path) == league.folder):
            is_meant = path.is_dir() or _WRONG_KINDS & {each.lower() for each in path.suffixes}
            (bots if is_meant or is_submission(path) else others).append(path)
    if not bots:
        raise BadRequest(f"{folder} has no .py file, folder, .tar.gz or .zip to enter")
    return bots, others


@dataclass(frozen=True)
class Entry:
    """The terms on which bots come in."""

    league: League
    rules: Rules
    move_time: float | None = None
    spare_time: float | None = None
    games: int | None = None  # Against each opponent, however long they take.

    def take(self, handed: HandedIn) -> tuple[Entrant, bool]:
        """Its entrant, and whether that is new. Its code runs only in the sandbox."""
        name, path = self._name_for(handed), _unwrapped(handed.path)
        if self.league.folder.is_relative_to(absolute(handed.path)):
            raise BadRequest(f"the league is inside {handed.path}; give a --league outside it")
        with self.league.staging() as staging:
            digest = freeze(path, staging / CODE)
            find_same = functools.partial(self._same_code, name, digest, handed.function)
            if same := find_same():
                return same, False
            source = printable(absolute(handed.path).name)
            spec = SandboxSpec(self.rules, staging / CODE, handed.function, source)
            memory, warnings = self._timed(spec).examine()
            if same := find_same():  # Another command may have been quicker.
                return same, False
            submission = Submission(
                name=name,
                rules=self.rules,
                source=source,
                digest=digest,
                function=handed.function,
                memory=memory,
                warnings=tuple(warnings),
            )
            return self.league.admit(submission, staging), True

    def take_each(
        self, paths: Sequence[Path], advance: Callable[[int], None] = lambda _: None
    ) -> dict[Path, tuple[Entrant, bool] | str]:
        """For each, what `take` gives, or why it was refused."""
        by_name, outcomes = defaultdict(list), dict[Path, tuple[Entrant, bool] | str]()
        for path in paths:
            by_name[name_from(stem(path))].append(path)

        def attempt(path: Path) -> None:
            try:
                if len(alike := by_name[name := name_from(stem(path))]) > 1:
                    names = " and ".join(each.name for each in alike[:5])
                    raise BadRequest(f"{names} would share the name {name}; rename or remove one")
                if path.name == MAIN:
                    raise BadRequest(
                        f"if its folder is one bot, leave out --each; or else name {MAIN} after "
                        "its author"
                    )
                outcomes[path] = self.take(HandedIn(path, name if name in _NOBODYS_NAMES else None))
            except BadRequest as error:
                outcomes[path] = printable(error.message)
            advance(1)

        on_every_core(attempt, paths)
        return {path: outcomes[path] for path in paths}

    def rate(
        self, entrants: Sequence[Entrant], advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """Until each has met enough of the league's own agents, so a second call plays nothing."""
        league, rules = self.league, self.rules
        members = [member for member in league.members(rules) if not member.card.exploits]
        # From the empty board, a member's own moves would give one game over and over.
        pools = {
            empty_board: rated_among(league, rules, [MemberSpec(m, 0, drawn) for m in members])
            for empty_board, drawn in ((False, 0.0), (True, LEVEL_TEMPERATURE))
        }
        results, bots = stored_results(league, rules), set(league.entrant_ids())
        ratings, retired = fit_ratings(results), league.retired()

        def rate_one(entrant: Entrant) -> None:
            pool, spec = pools[entrant.needs_empty_board], self._timed(EntrantSpec.of(entrant))
            met = {name for names in results if entrant.id in names for name in names} - bots
            unmet = {other: elo for other, elo in pool.items() if other.name not in met}
            guess = statistics.median(elo for other, elo in pool.items() if not other.member)
            seconds = None if self.games else MATCH_SECONDS
            place(
                unmet,
                set(),
                ratings[entrant.id].elo if met else guess,
                lambda other, games: play_and_keep(league, spec, other, games, seconds),
                np.random.default_rng(zlib.crc32(entrant.id.encode())),
                [(0, self.games or GAMES)] * (OPPONENTS - len(met)),
            )
            advance(1)

        on_every_core(rate_one, [each for each in entrants if each.id not in retired])

    def _timed(self, spec: SandboxSpec) -> SandboxSpec:
        return on_clock(spec, self.move_time, self.spare_time)

    def _versions(self, name: str) -> list[Entrant]:
        return self.league.entrants(with_retired=True, name=name)

    def _same_code(self, name: str, digest: str, function: str | None) -> Entrant | None:
        for entrant in self._versions(name):
            card = entrant.card
            if (card.digest, card.function, card.rules) == (digest, function, self.rules):
                with contextlib.suppress(MemberUnloadable):  # Its copy has been altered.
                    EntrantSpec.of(entrant).require_ready()
                    return entrant
        return None

    def _name_for(self, handed: HandedIn) -> str:
        if (name := handed.name) is None:
            name = self._own_name(absolute(handed.path.parent) / handed.path.name)
        elif not ID.fullmatch(name) or len(name) > LONGEST_NAME:
            raise BadRequest(
                f"the name {quoted(name)} won't do: use up to {LONGEST_NAME} lower-case letters, "
                f"digits, - and _, as in {name_from(name)}"
            )
        if name in self._runs:
            raise BadRequest(f"the name {name} is a training run's; give it another")
        return name

    def _own_name(self, path: Path) -> str:
        """Somebody whose name only looks like another's must not become their next version."""
        if (name := name_from(own := stem(path))) in _NOBODYS_NAMES:
            raise BadRequest(f"say whose {path.name} is, with --name")
        for source in [entrant.card.source for entrant in self._versions(name)][-1:]:
            theirs = stem(Path(source))
            if name_from(theirs) == name and _folded(theirs) != _folded(own):
                raise BadRequest(
                    f"{path.name} would share the name {name} with {source}; rename it, or if it "
                    f"is that bot's next version, enter it with --name {name}"
                )
        return name

    @functools.cached_property
    def _runs(self) -> set[str]:
        """With those that have yet to publish, and the names that their exploiters would have."""
        runs = {card.run for card in self.league.all_cards()}
        return runs.union((f"{run}-x" for run in runs), *(use.runs for use in uses(self.league)))


def _unwrapped(path: Path) -> Path:
    """A course's site puts each upload in a folder of its own, under whatever name it had."""
    if path.is_dir() and not (path / MAIN).exists():
        inside = [each for each in path.iterdir() if not is_junk(each.name)]
        if len(inside) == 1 and not inside[0].is_symlink() and is_submission(inside[0]):
            return inside[0]
    return path


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
