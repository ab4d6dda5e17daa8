"""`enter`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from c4league import limits
from c4league.commands.league import print_entrants
from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Json,
    LeagueOptions,
    MoveTime,
    RulesFlag,
    SpareTime,
    Switch,
    require_clock,
)
from c4league.commands.output import progress_bar, say, say_new_best
from c4league.errors import BadRequest
from c4league.runtime.files import absolute
from c4league.runtime.printable import as_json, printable

if TYPE_CHECKING:
    from c4league.arena.schemas import EnterReply


def enter(
    path: str,
    /,
    *,
    name: str | None = None,
    each: Switch = False,
    rules: RulesFlag = None,
    games: int | None = None,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Keep a copy of somebody's Kaggle bot in the league, and rate it. It runs in a sandbox.

    Parameters
    ----------
    path
        A .py file, a folder with main.py, or its .tar.gz or .zip; PATH:FUNCTION for a function
        other than the last.
    name
        It enters as NAME-v1, and changed code as NAME-v2. By default, from the file's name.
    each
        Enter each bot in this folder, named after its file or folder.
    games
        Against each of its five opponents; by default 40, or fewer for a slow bot.
    """
    from c4league.arena.entering import Entry, HandedIn, submissions_in
    from c4league.arena.schemas import EnterReply, Refusal
    from c4league.bots.sandbox import require_sandbox
    from c4league.bots.submissions import is_submission
    from c4league.league.listing import describe_members
    from c4league.league.titles import best_id, record_move

    if each and name is not None:
        raise BadRequest("--each names each bot after its file or folder, so it takes no --name")
    if games is not None and not 0 < games <= limits.GAMES:
        raise BadRequest(f"--games must be 1 to {limits.GAMES:,}, not {games}")
    require_clock(move_time, spare_time)
    league, board = options.open_for_writing(), options.implied_rules((), rules)
    require_sandbox()
    entry = Entry(league, board, move_time, spare_time, games and games + games % 2)
    (given, function), skipped = _with_function(path), list[Path]()
    if each:
        if function:
            raise BadRequest("--each calls each bot's last function, so it takes no :FUNCTION")
        paths, skipped = submissions_in(given, league)
        with progress_bar("bots tried", len(paths), logged=True) as advance:
            outcomes = entry.take_each(paths, advance)
    else:
        holds_bots = given.is_dir() and sum(map(is_submission, given.iterdir())) > 1
        if holds_bots and not is_submission(given):
            raise BadRequest(f"{given} has no main.py; to enter each bot in it, add --each")
        outcomes = {given: entry.take(HandedIn(given, name, function))}
    taken = dict(outcome for outcome in outcomes.values() if not isinstance(outcome, str))
    before = best_id(league, board)
    with progress_bar("entrants rated", len(taken), logged=True) as advance:
        entry.rate(list(taken), advance)
    reply = EnterReply(
        rules=board.name,
        entered=[entrant.id for entrant, is_new in taken.items() if is_new],
        unchanged=[entrant.id for entrant, is_new in taken.items() if not is_new],
        refused=[
            Refusal(path=printable(str(refused)), cause=cause)
            for refused, cause in outcomes.items()
            if isinstance(cause, str)
        ],
        skipped=[printable(str(other)) for other in skipped],
        entrants=describe_members(league, board, list(taken)),
        new_best=record_move(league, board, before),
    )
    print(as_json(reply)) if json else _print_entry(reply)


def _with_function(text: str) -> tuple[Path, str | None]:
    parts = re.fullmatch(r"(.+?)::?(\w+)", text, re.DOTALL)
    path, function = (parts[1], parts[2]) if parts and not Path(text).exists() else (text, None)
    if not path:
        raise BadRequest("give the path of a bot")
    is_roundabout = path.startswith("~") or Path(path).name in ("", "..")
    return absolute(path) if is_roundabout else Path(path), function


def _print_entry(reply: "EnterReply") -> None:
    from c4league.bots.memory import KEEPS_ITS_GAME

    if reply.entrants:
        print_entrants(sorted(reply.entrants, key=lambda each: -(each.elo or 0)))
    for each in reply.entrants:
        assert each.entrant
        if each.id in reply.entered and each.entrant.empty_board:
            say(f"{each.id} {KEEPS_ITS_GAME}, so its games start from the empty board.")
        if each.retired:
            say(f"That is the code of {each.id}, which stays retired.")
        elif not each.entrant.latest:
            say(f"That is the code of {each.id}. To go back to it, retire its later versions.")
    for refusal in reply.refused:
        say(f"Refused {refusal.path}: {refusal.cause}")
    if reply.skipped:
        more = f" and {len(reply.skipped) - 5:,} more" if reply.skipped[5:] else ""
        say(f"Not bots: {', '.join(reply.skipped[:5])}{more}")
    counts = {word: len(getattr(reply, word)) for word in ("entered", "unchanged", "refused")}
    say(", ".join(f"{count:,} {word}" for word, count in counts.items() if count) + ".")
    say_new_best(reply.new_best)
