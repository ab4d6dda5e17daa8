"""`move`, `play` and `levels`."""

from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Json,
    LeagueOptions,
    MoveTime,
    RulesFlag,
    SpareTime,
    Switch,
)
from c4league.commands.output import mention_slow_proofs, print_table, say
from c4league.commands.reading import Actions, Board, Moves, typed_position
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json


def move(
    *position: Moves,
    actions: Actions = None,
    board: Board = None,
    agent: str = "best",
    rules: RulesFlag = None,
    temperature: float | None = None,
    seed: int | None = None,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Ask for one move.

    Parameters
    ----------
    agent
        Who answers: ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder,
        an entrant, or a bot's file, folder or archive.
    temperature
        Above 0, draw the move from the agent's probabilities.
    seed
        Repeats a drawn move.
    """
    from c4league.agents.player import load_player
    from c4league.game.public import rules_in

    wanted = options.implied_rules(
        [agent], rules_in(" ".join(position)) if rules is None else rules
    )
    game = typed_position(wanted, "move", position, actions, board)
    game.require_playing()
    mention_slow_proofs([spec := options.resolve(agent, move_time, wanted, spare_time)])
    with load_player(spec) as player:
        (reply,) = player.answer([game], temperature, seed)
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
    rules: RulesFlag = None,
    second: Switch = False,
    level: str | None = None,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Play a game in the terminal.

    Parameters
    ----------
    agent
        ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder,
        an entrant, or a bot's file, folder or archive.
    second
        Let the agent move first.
    level
        A level such as Club, in place of --agent. c4league levels lists them.
    """
    from c4league.agents.kinds import LEVEL_PREFIX
    from c4league.agents.player import load_player
    from c4league.coach.estimates import best_of
    from c4league.commands.terminal_game import TerminalGame
    from c4league.league.store import League

    if level is not None and agent != "best":
        raise BadRequest("give --level or --agent, not both")
    spec = options.resolve(
        agent if level is None else LEVEL_PREFIX + level, move_time, rules, spare_time
    )
    mention_slow_proofs([spec])
    estimator = best_of(League.open(options.league, not options.no_bundled), spec.rules)
    with load_player(spec) as opponent:
        TerminalGame(opponent, 1 + second, estimator).play()


def levels(
    *, rules: RulesFlag = None, json: Json = False, options: LeagueOptions = DEFAULT_LEAGUE
) -> None:
    """List the levels, easiest first. A level's name works as an agent."""
    from c4league.names.resolving import list_levels

    reply = list_levels(options.open(), options.implied_rules((), rules))
    if json:
        print(as_json(reply))
        return
    if not reply.levels:
        say("This league has no levels. A tournament with negamax-2 in it rates its members.")
        return
    width = max(len(level.agent) for level in reply.levels)
    say(f"{'level':8}  {'Elo':>5}  {'agent':{width}}  how it plays")
    for level in reply.levels:
        elo = "-" if level.elo is None else f"{level.elo:.0f}"
        say(f"{level.name:8}  {elo:>5}  {level.agent:{width}}  {level.description}")
