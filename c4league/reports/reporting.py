"""A full report: the missing games and measures first, and then the figures."""

from collections.abc import Callable, Sequence

from c4league.game.rules import one_set
from c4league.league.store import League
from c4league.league.titles import best_id, record_move
from c4league.reports.figures import Figures
from c4league.reports.missing_games import play_missing
from c4league.reports.positions import label_positions
from c4league.reports.runs import StoredRun
from c4league.reports.schemas import ReportReply


def report_on(
    league: League, runs: Sequence[StoredRun], advance: Callable[[int], None]
) -> ReportReply:
    rules = one_set({f"the run {run.name}": run.rules for run in runs})
    before = best_id(league, rules)
    ladder, games = play_missing(league, runs, advance)
    label_positions(league, rules)
    figures = Figures(league, rules, ladder)
    leaders = ladder.ranked([member for run in runs for member in ladder.ranked(run.active)[:1]])
    return ReportReply(
        runs=[figures.of(run, may_play=True) for run in runs],
        lead=figures.lead(*leaders[:2]) if leaders[1:] else None,
        games_played=games,
        new_best=record_move(league, rules, before),
    )
