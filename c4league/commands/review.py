"""`review`."""

import re
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag
from c4league.commands.output import say, say_styled
from c4league.commands.reading import Actions, text_of, typed_position
from c4league.errors import BadRequest, quoted
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.arena.schemas import GameRecord
    from c4league.coach.schemas import AnalysedMove, AnalysisReply
    from c4league.game.position import Position

Game = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="Its moves, as in 4453 or d1 d2, or a line of a match's --records; - reads stdin.",
    ),
]


def review(
    *game: Game,
    actions: Actions = None,
    rules: RulesFlag = None,
    seconds: float | None = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Show a game's mistakes and blunders, each with the reason and a better column.

    Parameters
    ----------
    seconds
        The time for proofs; 5 by default, and no limit at 7x6. The best member estimates the rest.
    """
    from c4league.agents.kinds import PerfectSpec
    from c4league.agents.player import load_player
    from c4league.coach.analysis import analyse
    from c4league.coach.estimates import best_of
    from c4league.game.rules import one_set, read_rules, rules_if_given

    record, board = None, rules_if_given(rules)
    if (text := text_of(game)) and text.strip().strip("'").startswith("{"):
        record = _record(text.strip().strip("'"))
        board = one_set({"the record": read_rules(record.rules), "--rules": board})
    words = [record.moves] if record else [text] if list(game) == ["-"] else game
    position = typed_position(board, "review", [word for word in words if word], actions, None)
    if not position.ply and position.moves is not None:
        raise BadRequest("there are no moves to review; give a game, as in c4league review 4141414")
    linked = re.search(r"[?&]opening=([0-9]{1,2})\b", text or "")  # In a link from the page.
    opening = (record.opening or 0) if record else int(linked[1]) if linked else 0
    perfect, estimator = PerfectSpec(position.rules), best_of(options.open(), position.rules)
    reply = analyse(
        load_player(perfect), position, opening=opening, estimator=estimator, seconds=seconds
    )
    if json:
        print(as_json(reply))
    else:
        print_review(position, reply, record)


def _record(text: str) -> "GameRecord":
    from pydantic import ValidationError

    from c4league.arena.schemas import GameRecord

    if sum(line.lstrip().startswith("{") for line in text.splitlines()) > 1:
        raise BadRequest("that is several games; give one line of the records, as head -1 does")
    try:
        return GameRecord.model_validate_json(text.encode(errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"].lower()])
        raise BadRequest(f"{quoted(text)} is not a line of a match's records ({cause})") from None


def print_review(game: "Position", reply: "AnalysisReply", record: "GameRecord | None") -> None:
    """The board is drawn as it was before each move that the end came from."""
    from c4league.commands.drawing import DISCS, in_letters, print_board

    _print_headline(game, reply, record)
    roles = {
        reply.turning_move: " that decided the game",
        reply.hastening_move: " that made the loss quicker",
    }
    for number, move in enumerate(reply.moves, start=1):
        mover = DISCS[2 - number % 2][0]
        if (lesson := move.lesson) is None:
            if move.mistake:
                _print_estimate(f"Move {number}, {mover} in column {move.column}", move, reply)
            continue
        fault = f"{'an' if lesson.severity == 'inaccuracy' else 'a'} {lesson.severity}"
        fault += " or worse" * (move.estimate and lesson.severity == "blunder")
        say_styled(
            f"\nMove {number}, {mover} in column {move.column}: {fault}{roles.get(number, '')}. "
            f"Column {lesson.better_column} was better.",
            style="bold",
        )
        say(f"  {in_letters(lesson.reason)}")
        if number in roles or number == reply.deciding_move:
            print_board(game.so_far()[number - 1], marked=lesson.cells + lesson.threats)
            marks = (
                f"each {game.rules.line_name} in question"
                if lesson.cells
                else "the last disc played"
            )
            say_styled(f"  The board before move {number}. Brackets mark {marks}.", style="dim")
    if not any(move.lesson or move.mistake for move in reply.moves):
        found = "is known to be" if reply.estimates else "was"
        say(f"No move {found} a mistake or a blunder.")


def _print_estimate(label: str, move: "AnalysedMove", reply: "AnalysisReply") -> None:
    say_styled(f"\n{label}: probably a mistake. That is an estimate.", style="bold")
    say(
        f"  Column {move.best_column} looks better to {reply.estimated_by}: the player's prospects "
        f"fall from {move.value:+.2f} to {move.value_after:+.2f}, where +1 wins and -1 loses."
    )


def _print_headline(game: "Position", reply: "AnalysisReply", record: "GameRecord | None") -> None:
    endings = {
        "playing": "The game is unfinished",
        "first_wins": "X won",
        "second_wins": "O won",
        "draw": "It was a draw",
    }
    if record:
        say(f"X is {record.first}, and O is {record.second}.")
    ending = endings[game.status]
    if record and record.forfeit:
        ending = f"{endings[record.status]} by forfeit"
    say(f"{ending} after {game.ply} move{'s' * (game.ply != 1)}.")
    if reply.opening:
        say(f"The opening, to move {reply.opening}, was given and is nobody's mistake.")
    doubtful = [n for n, move in enumerate(reply.moves, 1) if move.estimate and n > reply.opening]
    if doubtful:
        how = f"is an estimate by {reply.estimated_by}"
        if not reply.estimated_by:
            how = f"is unknown, since {game.rules} has no member to estimate it"
        say(
            f"Up to move {doubtful[-1]}, only quick wins and losses were proven in time. Whether "
            f"any other move there changed the result {how}."
        )
    if reply.turning_move:
        say(f"Move {reply.turning_move} was the last to change the result.")
    elif not doubtful and game.status in ("first_wins", "second_wins"):
        since = "after the opening" if reply.opening else "from the start"
        say(f"No move changed the result: {endings[game.status][0]} had a forced win {since}.")
