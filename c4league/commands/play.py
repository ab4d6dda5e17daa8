"""`move`, `play` and `levels`."""

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, MoveTime, Switch
from c4league.commands.output import print_table, say
from c4league.commands.reading import Actions, Board, Moves, typed_position
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json


def move(
    *position: Moves,
    actions: Actions = None,
    board: Board = None,
    agent: str = "best",
    temperature: float | None = None,
    seed: int | None = None,
    move_time: MoveTime = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Ask for one move.

    Parameters
    ----------
    agent
        Who answers: ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder,
        or a bot's FILE.py.
    temperature
        Above 0, draw the move from the agent's probabilities.
    seed
        Repeats a drawn move.
    """
    from c4league.agents.player import load_player

    game = typed_position("move", position, actions, board)
    game.require_playing()
    (reply,) = load_player(options.resolve(agent, move_time)).answer([game], temperature, seed)
    if json:
        print(as_json(reply))
        return
    value = "" if reply.value is None else f" (value {reply.value:+.2f})"
    value = f" (a proven {reply.proven})" if reply.proven else value
    ending = {"playing": "", "draw": " and fills the board"}.get(reply.status, " and wins")
    say(f"{reply.agent} plays column {reply.column}{ending}{value}")
    columns = reply.columns
    rows = [["probability", *(f"{c.probability:.0%}" if c.legal else "full" for c in columns)]]
    if any(column.value is not None for column in columns):
        rows.append(["value", *("-" if c.value is None else f"{c.value:+.2f}" for c in columns)])
    print_table(["column", *(str(column.column) for column in columns)], rows)
    if len(reply.line) > 1:
        searched = f", after {reply.simulations:,} simulations" if reply.simulations else ""
        say(f"Expected play: {reply.line}{searched}")


def play(
    *,
    agent: str = "best",
    second: Switch = False,
    level: str | None = None,
    move_time: MoveTime = None,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play a game in the terminal.

    Parameters
    ----------
    agent
        ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder,
        or a bot's FILE.py.
    second
        Let the agent move first.
    level
        A level such as Club, in place of --agent. c4league levels lists them.
    """
    from c4league.agents.kinds import LEVEL_PREFIX
    from c4league.agents.player import load_player
    from c4league.commands.terminal_game import TerminalGame

    if level is not None and agent != "best":
        raise BadRequest("give --level or --agent, not both")
    spec = options.resolve(agent if level is None else LEVEL_PREFIX + level, move_time)
    with load_player(spec) as opponent:
        TerminalGame(opponent, side=1 + second).play()


def levels(*, json: Json = False, options: LeagueOptions = DEFAULT_LEAGUE) -> None:
    """List the levels, easiest first. A level's name works as an agent."""
    from c4league.names.resolving import list_levels

    reply = list_levels(options.open())
    if json:
        print(as_json(reply))
        return
    if not reply.levels:
        say("This league has no levels. A tournament with negamax-2 in it rates its members.")
        return
    width = max(len(level.agent) for level in reply.levels)
    say(f"{'level':8}  {'Elo':>5}  {'agent':{width}}  how it plays")
    for level in reply.levels:
        say(f"{level.name:8}  {level.elo:5.0f}  {level.agent:{width}}  {level.description}")
