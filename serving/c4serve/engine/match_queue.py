"""Matches started over HTTP: a bounded queue, one thread that plays, and a file for each."""

import contextlib
import logging
import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from c4league.agents.stopping import Stopped, check_stop, stopped_by
from c4league.arena import match as matches
from c4league.arena.ladder import keep_match
from c4league.arena.match import MatchPlan
from c4league.errors import LeagueError, NotFound, Overloaded, quoted
from c4league.files import write_atomically
from c4league.league.matches import Match
from c4league.league.store import League
from c4league.schemas import MatchReply
from c4serve.errors import Forbidden

MOST_UNFINISHED = 16
MOST_LISTED = 200
_ID = re.compile("[0-9a-f]{16}")

logger = logging.getLogger(__name__)


class MatchState(BaseModel):
    format: Literal[1] = 1
    id: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    created: datetime
    a: str
    b: str
    seed: int
    games: int
    games_played: int = 0
    progress: float = 0.0
    result: MatchReply | None = None
    reason: str | None = None  # Why it failed.


class MatchList(BaseModel):
    matches: list[MatchState]


class _Unfinished(NamedTuple):
    state: MatchState
    stop: threading.Event


class MatchQueue:
    """Unfinished matches live in memory. One that is unfinished only on disk was cut short."""

    def __init__(self, league: League, folder: Path) -> None:
        self._league, self._folder = league, folder
        self._unfinished: dict[str, _Unfinished] = {}
        self._lock = threading.RLock()
        self._thread = ThreadPoolExecutor(max_workers=1)

    def start(self, plan: MatchPlan) -> MatchState:
        state = MatchState(
            id=secrets.token_hex(8),
            created=datetime.now(UTC),
            a=plan.a.name,
            b=plan.b.name,
            seed=plan.seed,
            games=plan.games,
        )
        with self._lock:
            if len(self._unfinished) >= MOST_UNFINISHED:
                raise Overloaded(f"{MOST_UNFINISHED} matches are already queued or running")
            try:
                self._save(state)
            except OSError as error:
                cause = f"the service's --state folder can't be written ({error.strerror})"
                raise Forbidden(f"matches are off: {cause}") from error
            self._unfinished[state.id] = entry = _Unfinished(state, threading.Event())
            self._thread.submit(self._play, state, plan, entry.stop)
            return state.model_copy()

    def get(self, match_id: str) -> MatchState:
        with self._lock:
            if entry := self._unfinished.get(match_id):
                return entry.state.model_copy()
            try:
                state = MatchState.model_validate_json(self._path(match_id, "json").read_bytes())
            except (OSError, ValidationError):
                raise _no_such(match_id) from None
        if state.state in ("queued", "running"):
            state.state, state.reason = "failed", "the service stopped before the match ended"
        return state

    def newest(self) -> MatchList:
        paths = sorted(self._folder.glob("*.json"), key=lambda path: -path.stat().st_mtime)
        states = []
        for path in paths[:MOST_LISTED]:
            with contextlib.suppress(NotFound):
                states.append(self.get(path.stem))
        return MatchList(matches=sorted(states, key=lambda state: state.created, reverse=True))

    def cancel(self, match_id: str) -> MatchState:
        """A match that has ended stays as it is."""
        with self._lock:
            if entry := self._unfinished.get(match_id):
                entry.state.state = "cancelled"
                self._finish(entry.state)
            return self.get(match_id)

    def records(self, match_id: str) -> str:
        if (state := self.get(match_id).state) != "done":
            raise NotFound(f"match {match_id} is {state}; only one that is done has records", "id")
        try:
            return self._path(match_id, "jsonl").read_text(encoding="utf-8")
        except OSError:
            raise NotFound(f"the records of match {match_id} have been removed", "id") from None

    def _play(self, state: MatchState, plan: MatchPlan, stop: threading.Event) -> None:
        def advance(games: int) -> None:
            state.games_played += games
            state.progress = state.games_played / state.games

        try:
            with stopped_by(stop):
                with self._lock:
                    check_stop()
                    state.state = "running"
                match = matches.play_match(plan, advance=advance)
                with self._lock:
                    check_stop()
                    self._complete(state, plan, match)
        except Stopped:
            pass
        except Exception as error:
            logger.exception("match %s failed", state.id)
            known = isinstance(error, LeagueError)
            with self._lock:
                if state.id in self._unfinished:
                    state.state, state.result = "failed", None
                    state.reason = (
                        str(error) if known else "an internal error; see the service's log"
                    )
                    self._finish(state)

    def _complete(self, state: MatchState, plan: MatchPlan, match: Match) -> None:
        write_atomically(self._path(state.id, "jsonl"), matches.records_as_lines(match))
        try:
            keep_match(self._league, plan, match)
        except OSError as error:  # A league is often mounted read-only.
            logger.warning("match %s doesn't count in the ratings: %s", state.id, error)
        state.result = matches.summarise(match, plan.sprt)
        state.state, state.progress = "done", 1.0
        self._finish(state)

    def _finish(self, state: MatchState) -> None:
        self._unfinished.pop(state.id).stop.set()
        self._save(state)

    def _save(self, state: MatchState) -> None:
        write_atomically(self._path(state.id, "json"), state.model_dump_json() + "\n")

    def _path(self, match_id: str, suffix: str) -> Path:
        if not _ID.fullmatch(match_id):
            raise _no_such(match_id)
        return self._folder / f"{match_id}.{suffix}"


def _no_such(match_id: str) -> NotFound:
    return NotFound(f"there is no match {quoted(match_id)}", "id")
