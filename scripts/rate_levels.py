"""Rate the levels in the arena, and write the ratings that ship: `python scripts/rate_levels.py`.

Each level plays the next two, and two agents near its strength that the bundled matches have rated.
One fit over all those games puts the levels on the members' scale.
"""

import json
import tempfile
from pathlib import Path

from cyclopts import run

from c4league.arena.match import MatchPlan, play_match
from c4league.game.rules import USUAL
from c4league.league.matches import store_match
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.names.levels import RATINGS_FILE, RATINGS_FORMAT, STYLES, fixed_level
from c4league.names.resolving import resolve

ANCHORS = {
    "Beginner": ("random", "ppo-v1@0"),
    "Novice": ("ppo-v1@0", "negamax-2"),
    "Casual": ("negamax-2", "starter-v1@0"),
    "Club": ("negamax-4", "ppo-v38@0"),
    "Strong": ("ppo-v38@0", "starter-v3@0"),
    "Expert": ("starter-v3@0", "starter-v82@0"),
    "Master": ("starter-v82@0", "starter-v98@0"),
    "Champion": ("starter-v90@0", "starter-v98@0"),
    "Perfect": ("starter-v98@0", "starter-v110@0"),
}


def main(*, games: int = 400, out: Path = RATINGS_FILE) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        league = League.open(scratch)
        levels = [fixed_level(name) for name in STYLES]
        for place, (name, level) in enumerate(zip(STYLES, levels, strict=True)):
            anchors = [resolve(anchor, league) for anchor in ANCHORS[name]]
            for other in [*levels[place + 1 : place + 3], *anchors]:
                store_match(league, play_match(MatchPlan(level, other, games, seed=place)))
        ratings = fit_ratings(stored_results(league, USUAL))
    rated = {
        name: {"elo": round(each.elo), "elo_low": round(each.low), "elo_high": round(each.high)}
        for name, each in zip(STYLES, (ratings[level.name] for level in levels), strict=True)
    }
    out.write_text(json.dumps({"format": RATINGS_FORMAT, "levels": rated}, indent=1) + "\n")
    for name, rating in rated.items():
        print(name, *rating.values())


if __name__ == "__main__":
    run(main)
