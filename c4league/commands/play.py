"""`move` and `play`."""

import logging
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from c4league.errors import BadRequest, quoted
from c4league.files import as_text
from c4league.options import DEFAULT_LEAGUE, Json, LeagueOptions
from c4league.printable import as_json

Words = Annotated[list[str] | None, Parameter(consume_multiple=1, negative=(), json_list=False)]
MOST_BYTES_READ = 1 << 16
EMPTY_STDIN = "No moves came on stdin, so the position is the empty board."

logger = logging.getLogger(__name__)


def move(
    *position: Annotated[str, Parameter(allow_leading_hyphen=True)],
    actions: Words = None,
    board: Words = None,
    agent: str = "best",
    temperature: float | None = None,
    seed: int | None = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Ask for one move.

    Parameters
    ----------
    position
        The game so far, as in 4453 or d1 d2, or a picture; - reads it from stdin.
    actions
        The game as 0 to 6, in place of POSITION.
    board
        42 numbers, 6 rows of 7 or a picture, top row first, in place of POSITION.
    agent
        Who answers: ID, ID@N, best@N, random, negamax-D, mcts-N, or a member's folder.
    temperature
        Above 0, draw the move from the agent's probabilities.
    seed
        Repeats a drawn move.
    """
    from c4league.agents.player import load_player
    from c4league.commands.output import print_table, say
    from c4league.game.notation import read_unnamed

    if flag := next((word for word in position if re.match("--?[a-z]{2}", word)), None):
        raise BadRequest(f"{quoted(flag)} is not a flag of move; see c4league move --help")
    game = read_unnamed(_text_of(position), _text_of(actions), _text_of(board))
    if not game.ply and ["-"] in (list(position), actions) and game.moves is not None:
        game = replace(game, warnings=(EMPTY_STDIN,))
    game.require_playing()
    for warning in game.warnings:
        logger.warning(warning)
    (reply,) = load_player(options.resolve(agent)).answer([game], temperature, seed)
    if json:
        print(as_json(reply))
        return
    value = "" if reply.value is None else f" (value {reply.value:+.2f})"
    ending = {"playing": "", "draw": " and fills the board"}.get(reply.status, " and wins")
    say(f"{reply.agent} plays column {reply.column}{ending}{value}")
    columns = reply.columns
    rows = [["probability", *(f"{c.probability:.0%}" if c.legal else "full" for c in columns)]]
    if any(column.value is not None for column in columns):
        rows.append(["value", *("-" if c.value is None else f"{c.value:+.2f}" for c in columns)])
    print_table(["column", *(str(column.column) for column in columns)], rows)


def _text_of(words: Sequence[str] | None) -> str | None:
    if list(words or ()) != ["-"]:
        return " ".join(words) if words else None
    return as_text(sys.stdin.buffer.read(MOST_BYTES_READ)) if sys.stdin else ""


def play(
    *,
    agent: str = "best",
    second: Annotated[bool, Parameter(negative=())] = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play a game in the terminal.

    Parameters
    ----------
    agent
        Your opponent: ID, ID@N, best@N, random, negamax-D, mcts-N, or a member's folder.
    second
        Let the agent move first.
    """
    from c4league.agents.player import load_player
    from c4league.commands.terminal_game import TerminalGame

    opponent = load_player(options.resolve(agent))
    TerminalGame(opponent, lambda: load_player(options.resolve("best")), side=1 + second).play()
