"""The `c4league` command. Each subcommand imports what it needs only when it runs."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import metadata

from cyclopts import App, CycloptsError

from c4league.commands import (
    accuracy,
    aliasing,
    arena,
    entering,
    exchange,
    games,
    league,
    play,
    report,
    review,
    solve,
)
from c4league.errors import LeagueError
from c4league.runtime.files import file_and_cause
from c4league.runtime.printable import printable
from c4league.runtime.startup import collect_garbage_seldom
from c4serve.command import serve
from c4train.command import train
from c4train.experiment.command import experiment

app = App(
    name="c4league",
    help="Train Connect Four agents by league self-play, measure them, and serve their moves.",
    version=lambda: metadata.version("connect4-league"),
    result_action="return_none",
)
COMMANDS = (
    *(serve, play.move, play.play, play.levels, solve.solve, review.review),
    *(train, experiment),
    *(arena.match, arena.tournament, entering.enter, accuracy.accuracy),
    *(league.members, report.report, aliasing.alias, league.retire, report.prune, games.games),
    *(exchange.import_, exchange.export),
)
for command in COMMANDS:
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Bad input is one line on stderr and exit status 2."""
    collect_garbage_seldom()
    _show_warnings()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        return _fail(str(error), 2)
    except LeagueError as error:
        if error.traceback:
            print(error.traceback, file=sys.stderr)
        return _fail(error.message, error.exit_code)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Piped to `head`, say.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(file_and_cause(error), 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"c4league: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return status


class _WarningLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        """A warning is one line, unless it brings a bot's traceback."""
        lines = record.message.split("\n") if hasattr(record, "traceback") else [record.message]
        return "c4league: warning: " + "\n".join(map(printable, lines))


def _show_warnings() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WarningLine())
    logging.getLogger("c4league").handlers = [handler]
