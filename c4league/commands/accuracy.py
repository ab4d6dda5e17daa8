"""`accuracy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Json,
    LeagueOptions,
    MoveTime,
    RulesFlag,
    SpareTime,
)
from c4league.commands.output import mention_slow_proofs, print_table, progress_bar, say
from c4league.commands.saving import failures_last, require_output
from c4league.errors import BadRequest
from c4league.runtime.files import write_atomically
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.accuracy.schemas import AccuracyReply, Mistake, MistakeRate


def accuracy(
    agent: str,
    /,
    *files: Annotated[
        Path, Parameter(help="Positions or games; at 7x6, the bundled set by default.")
    ],
    rules: RulesFlag = None,
    mistakes: Path | None = None,
    seconds: float | None = None,
    seed: int = 0,
    move_time: MoveTime = None,
    spare_time: SpareTime = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Count an agent's mistakes against perfect play.

    Parameters
    ----------
    agent
        ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder, an entrant,
        a bot's file, folder or archive, or an address.
    mistakes
        Write each wrong position to this file, with the move played and the right ones.
    seconds
        The solver's time for a position that has no scores; 2 by default, and no limit at 7x6.
    seed
        For agents that draw their moves.
    """
    from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
    from c4league.accuracy.measuring import measure_accuracy
    from c4league.accuracy.repeats import without_repeats
    from c4league.agents.player import load_player
    from c4league.game.rules import USUAL

    if seconds is not None and not seconds > 0:
        raise BadRequest(f"--seconds must be above 0, not {seconds:g}")
    board = options.implied_rules([agent], rules)
    if not files and board != USUAL:
        raise BadRequest(
            f"the bundled positions are for {USUAL} only; for {board}, give a file of positions, "
            "or the games that c4league match writes with --records"
        )
    files = files or (BUNDLED_SET,)
    # Where nothing else names the rules, a match's records do.
    sets = [read_labelled(path, board if rules or board != USUAL else None) for path in files]
    distinct, _ = without_repeats(sets)
    spec = options.resolve(agent, move_time, distinct.rules, spare_time)
    spec.require_ready()
    mention_slow_proofs([spec])
    if mistakes:
        require_output(mistakes, "--mistakes", files, [spec])
    found: list[Mistake] = []
    with progress_bar("positions", len(distinct.boards)) as advance:
        note = found.append if mistakes else None
        with load_player(spec) as player:
            reply = measure_accuracy(player, sets, seed, advance, note, seconds)
    with failures_last() as saving:
        if mistakes:
            with saving():
                write_atomically(mistakes, "".join(as_json(each) + "\n" for each in found))
        with saving():
            print(as_json(reply)) if json else _print_accuracy(reply)


def _print_accuracy(reply: "AccuracyReply") -> None:
    rows: list[tuple[str, MistakeRate]] = [(each.name, each) for each in reply.sets]
    rows += [("all", reply)] if len(rows) > 1 else []
    rows += [(f"  in the {each.name}", each) for each in reply.stages]
    print_table(
        [reply.agent, "positions", "mistakes", "rate", "95% interval"],
        (
            [
                name,
                *(f"{each.positions:,}", f"{each.mistakes:,}", f"{each.rate:.2%}"),
                f"{each.rate_low:.2%} to {each.rate_high:.2%}",
            ]
            for name, each in rows
        ),
    )
    if reply.repeats:
        repeats = f"{reply.repeats:,} repeat{'s' * (reply.repeats > 1)}"
        say(f"Each position counts once, which leaves out {repeats}.")
    if reply.unproven:
        say(f"Left out: {reply.unproven:,} that the solver couldn't judge in time; see --seconds.")
    if reply.forfeits:
        say(f"It forfeited in {reply.forfeits:,} positions; each counts as a move that loses.")
