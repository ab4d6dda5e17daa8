"""`report` and `prune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, Switch
from c4league.commands.output import print_table, progress_bar, say, say_new_best, say_styled
from c4league.commands.saving import failures_last, require_output
from c4league.runtime.files import write_atomically
from c4league.runtime.printable import as_json, printable

if TYPE_CHECKING:
    from c4league.reports.schemas import RunReply

Run = Annotated[str, Parameter(help="A run's name, as `train` or `import --all` gave it.")]


def report(
    run: Run,
    /,
    *others: Annotated[str, Parameter(help="More runs, to draw on the same axes.")],
    out: Path | None = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Show what a run learnt. Games that are missing are played, and stored.

    Parameters
    ----------
    out
        Write one self-contained HTML page, with pictures, to this file.
    """
    from c4league.arena.tournament import lead_in_words
    from c4league.reports.reporting import report_on
    from c4league.reports.runs import run_named, stored_runs

    options.open()
    known = stored_runs(league := options.open_for_writing())
    runs = {each.name: each for each in (run_named(known, text) for text in (run, *others))}
    if out:
        require_output(out, "--out", filter(Path.is_dir, league.entries()), [])
    with progress_bar("matches", None) as advance:
        reply = report_on(league, list(runs.values()), advance)
    with failures_last() as saving:
        if out:
            from c4league.reports.pages import runs_page

            with saving():
                write_atomically(out, runs_page(reply))
        if json:
            print(as_json(reply))
            return
        for each in reply.runs:
            _print_run(each)
        if reply.lead:
            say(f"Of these runs' strongest, {lead_in_words(reply.lead)}")
        say(f"{reply.games_played:,} new games played.")
        say_new_best(reply.new_best)


def _print_run(run: "RunReply") -> None:
    """The findings come last, where they stay on the screen."""
    from c4league.reports import tables

    shown = [tables.members_table(run)]
    shown += [tables.matrix_table(run.compared, run.pairings)] if run.compared[1:] else []
    shown += [tables.play_table(run)] if run.play else []
    for headings, *rows in shown:
        print_table(headings, rows)
        print()
    _print_commonest_mistake(run)
    say(f"Settings: {', '.join(tables.settings_in_words(run))}.")
    say_styled(f"\n{printable(run.name)}, on {run.rules} with no search:", style="bold")
    for finding in run.findings:
        say(f"- {finding}")
    print()


def _print_commonest_mistake(run: "RunReply") -> None:
    from c4league.commands.drawing import in_letters, print_board
    from c4league.game.position import Position
    from c4league.game.rules import read_rules

    for mistake in (k for play in run.play if play.id == run.strongest for k in play.mistakes[:1]):
        lesson = mistake.lesson
        say(f"The commonest mistake of {run.strongest}: it {mistake.label}.")
        say(f"After {mistake.moves}, it plays column {mistake.played}. {in_letters(lesson.reason)}")
        position = Position(read_rules(run.rules)).after(mistake.moves)
        print_board(position, marked=lesson.cells + lesson.threats)
        print()


def prune(
    run: Run,
    /,
    *,
    keep: int,
    yes: Switch = False,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Delete all of a run's members but the strongest and a spread. Their games still count.

    Parameters
    ----------
    keep
        How many stay. Bundled members, best, aliases' members and those in use always do.
    yes
        Delete them. Without it they are only listed.
    """
    from c4league.reports import pruning

    league = options.open()
    reply = pruning.prune(options.open_for_writing() if yes else league, run, keep, delete=yes)
    if json:
        print(as_json(reply))
        return
    print_table(["kept", "why"], map(list, reply.kept.items()))
    what = f"{', '.join(reply.pruned)} ({reply.bytes / 1e6:.1f} MB)"
    if not reply.pruned:
        say("There is nothing to delete.")
    elif yes:
        say(f"Deleted {what}. Their games still count.")
    else:
        say(f"This would delete {what}, for good. Add --yes to do that.")
