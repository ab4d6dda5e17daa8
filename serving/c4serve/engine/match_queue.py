"""Matches started over HTTP: a bounded queue, and the threads that play them."""

import contextlib
import functools
import logging
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from c4league.arena import match as matches
from c4league.arena.ladder import keep_match
from c4league.arena.match import MatchPlan
from c4league.errors import LeagueError, NotFound, Overloaded
from c4league.game.rules import USUAL, Rules
from c4league.league.matches import Match
from c4league.league.store import League
from c4league.runtime import cluster
from c4league.runtime.files import file_and_cause
from c4league.runtime.stopping import Stopped, check_stop, stopped_by
from c4serve.engine.match_files import MatchFiles, MatchList, MatchState
from c4serve.engine.proofs import for_a_match
from c4serve.errors import Forbidden, MatchUnreadable

MOST_UNFINISHED = 16
MOST_WITH_ENTRANTS = 4  # That run at once, given as many cores: bots play against the clock.
MOST_HELD = 64  # With those that have ended and wait for room on the disk.
MOST_LISTED = 200
RULES_REMEMBERED = 100_000  # Of matches, or each poll of the list would read every file.

logger = logging.getLogger(__name__)


@dataclass
class _Held:
    """A match in memory. It stays there until it has ended and its files are written."""

    state: MatchState
    ended: threading.Event = field(default_factory=threading.Event)
    records: str | None = None
    games_saved: int | None = None
    unsaved: list[str] = field(default_factory=list)  # Warnings that last until it is saved.

    def shown(self) -> MatchState:
        return self.state.model_copy(update={"warnings": self.state.warnings + self.unsaved})


class MatchQueue:
    def __init__(self, league: League, folder: Path) -> None:
        self._league, self._files = league, MatchFiles(folder)
        self._held: dict[str, _Held] = {}
        self._rules_of = functools.lru_cache(RULES_REMEMBERED)(lambda each: self.get(each).rules)
        self._lock = threading.RLock()
        # The second is for matches with an entrant, which may hang.
        with_entrants = min(MOST_WITH_ENTRANTS, max(2, cluster.cores()))
        self._threads = ThreadPoolExecutor(1), ThreadPoolExecutor(with_entrants)

    def start(self, plan: MatchPlan, match_id: str | None = None) -> MatchState:
        """If that id has been started before, this gives its state and starts nothing."""
        match_id = match_id or secrets.token_hex(8)
        state = MatchState(
            format=1 if plan.rules == USUAL else 2,
            id=match_id,
            created=datetime.now(UTC),
            a=plan.a.name,
            b=plan.b.name,
            rules=plan.rules.name,
            seed=plan.seed,
            games=plan.games,
        )
        with self._lock:
            with contextlib.suppress(NotFound):
                return self.get(match_id)
            self._require_room()
            try:
                self._files.claim(match_id)
                self._files.write_state(state)
            except BlockingIOError:
                raise Overloaded("another service is starting this match; try again") from None
            except OSError as error:
                self._files.release(match_id)
                cause = _unwritten(self._files.state_path(match_id), error)
                raise Forbidden(f"matches are off until --state is mended: {cause}") from error
            self._held[match_id] = held = _Held(state)
            self._threads[plan.a.asked_alone or plan.b.asked_alone].submit(self._play, held, plan)
            return held.shown()

    def get(self, match_id: str) -> MatchState:
        with self._lock:
            if held := self._held.get(match_id):
                return held.shown()
            state = self._files.read_state(match_id)
            if not state.is_unfinished or self._files.is_claimed(match_id):
                return state
            state = self._files.read_state(match_id)  # Another service may have just ended it.
        if state.is_unfinished:
            state.state, state.reason = "failed", "the service stopped before the match ended"
        return state

    def newest(
        self, limit: int = MOST_LISTED, offset: int = 0, rules: Rules | None = None
    ) -> MatchList:
        """One page. Unfinished matches fill the first, and then those that ended last."""
        with self._lock:
            ids = list(dict.fromkeys([*self._held, *self._files.ids()]))
        if rules:
            ids = [match_id for match_id in ids if self._may_be_for(rules, match_id)]
        listed = MatchList(matches=[], total=len(ids))
        for match_id in ids[offset : offset + limit]:
            try:
                listed.matches.append(self.get(match_id))
            except MatchUnreadable as error:
                listed.warnings.append(error.message)
            except NotFound:  # It has just been removed.
                pass
        listed.matches.sort(key=lambda state: state.created, reverse=True)
        return listed

    def cancel(self, match_id: str) -> MatchState:
        """A match that has ended stays as it is."""
        with self._lock:
            if (held := self._held.get(match_id)) and not held.ended.is_set():
                held.state.state = "cancelled"
                self._end(held)
            if (state := self.get(match_id)).is_unfinished:
                raise Forbidden("another service is playing this match; cancel it there", "id")
            return state

    def records(self, match_id: str) -> str:
        with self._lock:
            state = self.get(match_id)
            if (held := self._held.get(match_id)) and held.records:
                return held.records
        if state.result is None:
            raise NotFound(
                f"match {match_id} is {state.state}; only one that is done has records", "id"
            )
        return self._files.read_records(match_id, state.result.games)

    def save_waiting(self) -> None:
        """Write progress, for other services; and ended matches, in case there is room now."""
        with self._lock:
            for held in list(self._held.values()):
                if held.ended.is_set():
                    self._save(held)
                elif held.state.state == "running" and held.games_saved != held.state.games_played:
                    held.games_saved = held.state.games_played
                    with contextlib.suppress(OSError):  # Its end will tell of a full disk.
                        self._files.write_state(held.shown())

    def _may_be_for(self, rules: Rules, match_id: str) -> bool:
        try:
            return self._rules_of(match_id) == rules.name
        except (MatchUnreadable, NotFound):
            return True

    def _require_room(self) -> None:
        if sum(not held.ended.is_set() for held in self._held.values()) >= MOST_UNFINISHED:
            raise Overloaded(f"{MOST_UNFINISHED} matches are already queued or running")
        if len(self._held) >= MOST_HELD:
            raise Overloaded("too many matches are waiting for room in the --state folder")

    def _play(self, held: _Held, plan: MatchPlan) -> None:
        state = held.state

        def advance(games: int) -> None:
            state.games_played += games
            state.progress = state.games_played / state.games

        try:
            with stopped_by(held.ended):
                with self._lock:
                    check_stop()
                    state.state = "running"
                limited = replace(plan, a=for_a_match(plan.a), b=for_a_match(plan.b))
                match = matches.play_match(limited, advance=advance)
                with self._lock:
                    check_stop()
                    self._complete(held, plan, match)
        except Stopped:
            pass
        except Exception as error:
            logger.exception("match %s failed", state.id)
            known = isinstance(error, LeagueError)
            with self._lock:
                if not held.ended.is_set():
                    state.state, state.result, held.records = "failed", None, None
                    state.reason = (
                        str(error) if known else "an internal error; see the service's log"
                    )
                    self._end(held)

    def _complete(self, held: _Held, plan: MatchPlan, match: Match) -> None:
        state, held.records = held.state, matches.records_as_lines(match)
        result = matches.summarise(match, plan.sprt)
        try:
            if best := keep_match(self._league, plan, match):
                result.new_best = best
                logger.warning("match %s has made %s the best member", state.id, best)
        except OSError as error:  # Its disk is full, or is mounted read-only.
            state.warnings.append(f"the league couldn't store this match: {file_and_cause(error)}")
            logger.warning("match %s: %s", state.id, state.warnings[-1])
        state.state, state.progress, state.result = "done", 1.0, result
        self._end(held)

    def _end(self, held: _Held) -> None:
        held.ended.set()
        self._save(held)
        for warning in held.unsaved:
            logger.warning("match %s: %s", held.state.id, warning)

    def _save(self, held: _Held) -> None:
        match_id, before, held.unsaved = held.state.id, held.unsaved, []
        try:
            if held.records:
                self._files.write_records(match_id, held.records)
                held.records = None
        except OSError as error:
            cause = _unwritten(self._files.records_path(match_id), error)
            held.unsaved.append(f"its records last only until the service stops: {cause}")
        if held.unsaved and held.unsaved == before:
            return  # The state on disk says this already.
        try:
            self._files.write_state(held.shown())
        except OSError as error:
            cause = _unwritten(self._files.state_path(match_id), error)
            held.unsaved.append(f"its state lasts only until the service stops: {cause}")
        if not held.unsaved:
            del self._held[match_id]
            self._files.release(match_id)


def _unwritten(path: Path, error: OSError) -> str:
    return f"{path} can't be written ({error.strerror})"
