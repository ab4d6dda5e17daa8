"""What is measured of one member. Since it never changes, the league keeps the answers."""

import contextlib
import functools
import itertools
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from c4league.accuracy.labelled import LabelledSet, read_labelled
from c4league.accuracy.measuring import measure_accuracy
from c4league.accuracy.schemas import Mistake, MistakeRate
from c4league.agents.kinds import MemberSpec
from c4league.agents.player import Player, load_player
from c4league.arena.games import play_pairs
from c4league.arena.openings import openings
from c4league.coach.lessons import kind_in_words
from c4league.coach.review import lesson_from_scores
from c4league.errors import AgentFailed, MemberUnloadable
from c4league.game.rules import Rules
from c4league.league.card import Member, sha256_of
from c4league.league.contents import MEASURES, warn_once
from c4league.league.store import League
from c4league.reports.positions import positions_file
from c4league.reports.schemas import KindOfMistake, Play
from c4league.runtime.files import read_json, write_atomically
from c4league.solver.lending import borrowed_solver

OWN_GAMES = 200

M = TypeVar("M", bound=BaseModel)


class _Kept(BaseModel, Generic[M]):
    format: Literal[1] = 1
    fingerprint: str
    positions: str | None  # The SHA-256 of their file.
    found: M


class Measures:
    """Each is None where it isn't kept and may not be measured, or where the member can't play."""

    def __init__(self, league: League, rules: Rules) -> None:
        self._league, self._rules = league, rules
        self._file = positions_file(league, rules)
        self._digest = sha256_of(self._file) if self._file.exists() else None

    def mistakes(self, member: Member, *, measure: bool) -> MistakeRate | None:
        if self._digest is None:
            return None
        return self._kept(member, MistakeRate, self._count if measure else None)

    def play(self, member: Member, *, measure: bool) -> Play | None:
        return self._kept(member, Play, self._watch if measure else None)

    @functools.cached_property
    def _labelled(self) -> LabelledSet:
        return read_labelled(self._file, self._rules)

    def _count(self, player: Player) -> MistakeRate:
        return MistakeRate(**dict(measure_accuracy(player, [self._labelled])))

    def _watch(self, player: Player) -> Play:
        starts = list(itertools.islice(openings(self._rules, 0), OWN_GAMES))
        games = [pair.moves_a_first for pair in play_pairs(player, player, starts, 0)]
        assert player.spec.member
        return Play(
            id=player.spec.member.id,
            first_moves=[column.probability for column in player.move().columns],
            game_length=round(statistics.mean(map(len, games)), 1),
            mistakes=self._kinds(player) if self._digest else [],
        )

    def _kinds(self, player: Player) -> list[KindOfMistake]:
        """Each with its example of the fewest discs."""
        labelled, wrong, kinds = self._labelled, list[Mistake](), dict[str, KindOfMistake]()
        measure_accuracy(player, [labelled], note=wrong.append)
        rows = {source.moves: row for row, source in enumerate(labelled.sources)}
        with borrowed_solver(self._rules) as solver:
            for mistake in sorted(wrong, key=lambda mistake: len(mistake.moves)):
                row, played = rows[mistake.moves], mistake.played or 0
                scores = labelled.scores[row].tolist()
                lesson = lesson_from_scores(solver, labelled.position(row), played - 1, scores)
                first = KindOfMistake(
                    kind=lesson.kind,
                    label=kind_in_words(lesson.kind, self._rules),
                    mistakes=0,
                    moves=mistake.moves,
                    played=played,
                    lesson=lesson,
                )
                kinds.setdefault(lesson.kind, first).mistakes += 1
        return sorted(kinds.values(), key=lambda kind: -kind.mistakes)

    def _kept(
        self, member: Member, kind: type[M], measure: Callable[[Player], M] | None
    ) -> M | None:
        path = self._league.folder / MEASURES / f"{member.id}.{kind.__name__.lower()}.json"
        about = {"fingerprint": member.card.fingerprint, "positions": self._digest}
        with contextlib.suppress(OSError, ValueError):
            kept = _Kept[kind].model_validate(_unsaved.get(path) or read_json(path))  # type: ignore[valid-type]
            if about.items() <= dict(kept).items():
                return kept.found
        if measure is None:
            return None
        try:
            found = measure(load_player(MemberSpec(member)))
        except (MemberUnloadable, AgentFailed) as error:
            warn_once(f"{member.id} is not measured: {error.message}")
            return None
        kept = _Kept[kind](**about, found=found)  # type: ignore[valid-type, arg-type]
        try:
            write_atomically(path, kept.model_dump_json() + "\n", through_link=False)
        except OSError:
            _unsaved[path] = kept
        return found


_unsaved: dict[Path, object] = {}  # For a service whose league can't be written to.
