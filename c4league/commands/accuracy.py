"""`accuracy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, MoveTime
from c4league.commands.output import print_table, progress_bar, say
from c4league.commands.saving import failures_last, require_output
from c4league.runtime.files import write_atomically
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.accuracy.schemas import AccuracyReply, Mistake, MistakeRate


def accuracy(
    agent: str,
    /,
    *files: Annotated[Path, Parameter(help="Positions or games; by default, the bundled set.")],
    mistakes: Path | None = None,
    seed: int = 0,
    move_time: MoveTime = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Count an agent's mistakes against perfect play.

    Parameters
    ----------
    agent
        ID@N, ID@200ms, best, perfect, random, negamax-D, mcts-N, a member's folder, a bot's
        FILE.py, or an address.
    mistakes
        Write each wrong position to this file, with the move played and the right ones.
    seed
        For agents that draw their moves.
    """
    from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
    from c4league.accuracy.measuring import measure_accuracy
    from c4league.accuracy.repeats import without_repeats
    from c4league.agents.player import load_player

    spec = options.resolve(agent, move_time)
    spec.require_ready()
    files = files or (BUNDLED_SET,)
    if mistakes:
        require_output(mistakes, "--mistakes", files, [spec])
    sets = [read_labelled(path) for path in files]
    distinct, _ = without_repeats(sets)
    found: list[Mistake] = []
    with progress_bar("positions", len(distinct.boards)) as advance:
        note = found.append if mistakes else None
        with load_player(spec) as player:
            reply = measure_accuracy(player, sets, seed, advance, note)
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
    if reply.forfeits:
        say(f"It forfeited in {reply.forfeits:,} positions; each counts as a move that loses.")
