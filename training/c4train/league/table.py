"""What a league run shows as it goes."""

import functools
from collections.abc import Iterator

from c4train.progress import TIME_COLUMNS, Columns, Line, Remarks, shown
from c4train.settings import LeagueSettings


def columns_for(settings: LeagueSettings) -> Columns:
    def score(name: str, line: Line) -> str:
        return shown(line["outside"][name], ".0%")

    return {
        **TIME_COLUMNS,
        "games": lambda line: f"{line['games']:,}",
        "win rate": lambda line: shown(line["win_rate"], ".1%"),
        **{spec.name: functools.partial(score, spec.name) for spec in settings.outside},
        "league": lambda line: str(line["league_size"]),
        "published": lambda line: line["published"] or ("(stalled)" if line["stalled"] else ""),
    }


def remarks(settings: LeagueSettings) -> Remarks:
    def about(line: Line, before: Line | None) -> Iterator[str]:
        if line["stalled"] and not (before and before["stalled"]):
            yield (
                "The run has stalled: its win rate is staying at or below --win-rate-threshold "
                f"{settings.win_rate_threshold:g}, so the league isn't growing."
            )
        if result := line["exploitability"]:
            kept = (
                f" It joins the pool as {result['published']}." if result.get("published") else ""
            )
            yield (
                f"Exploitability of {result['target']}: the exploiter scores {result['score']:.1%} "
                f"in {result['games']:,} games, or {result['elo']:+.0f} Elo "
                f"(95%: {result['elo_low']:.0f} to {result['elo_high']:.0f}).{kept}"
            )

    return about
