from pathlib import Path

from c4league.bots.files import FileSpec, SandboxSpec
from c4league.bots.submissions import freeze
from c4league.errors import Forfeit
from c4league.game.position import Position
from c4league.game.rules import USUAL

SAMPLES = Path(__file__).with_name("samples")
EMPTY = Position(USUAL)
LEFTMOST = "def agent(obs, config):\n    return obs.board.index(0)\n"


def written(folder, source, **siblings):
    """The bot's file."""
    folder.mkdir(exist_ok=True)
    for name, text in {"bot": source, **siblings}.items():
        (folder / f"{name}.py").write_text(text)
    return folder / "bot.py"


def own(path, function=None, **fields):
    return FileSpec(USUAL, path, function, path.name, **fields)


def sandboxed(path, folder, **fields):
    freeze(path, folder / "frozen")
    return SandboxSpec(USUAL, folder / "frozen", None, "ann-v1", **fields)


def follower(board):
    """An opponent that is seldom in a hurry to win, and so fills columns."""
    return next(c for c in (3, 2, 4, 1, 5, 0, 6) if not board[c])


def game_of(bot, seat, opponent=follower, start=EMPTY):
    """The moves, and the bot's forfeit if there was one."""
    bot.new_game()
    position = start
    while position.status == "playing":
        try:
            is_bots = position.ply % 2 == seat
            position = position.play(
                bot.move(position, 1) if is_bots else opponent(position.rows[0])
            )
        except Forfeit as forfeit:
            return position.moves, forfeit
    return position.moves, None
