"""Make these members the bundled league: `python scripts/bundle.py FOLDER...`.

It rates them in a league of their own, copies that into checkpoints/, lists it in bundled.json and
adds it to git. Name the members that are already bundled too: a released one must stay.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from cyclopts import run

from c4league.agents.spec import resolve
from c4league.arena.ladder import rate_newcomer
from c4league.arena.tournament import Tournament
from c4league.league.card import Member
from c4league.league.store import BUNDLED_FOLDER, MANIFEST, MATCHES, TITLES, League, bundled_paths

# They bridge the gap between `random` and the weakest member, which a sweep would leave vague.
BASELINES = ("random", "negamax-1", "negamax-2", "negamax-4")


def rated_league(folders: list[Path], league: League) -> None:
    for source in sorted(map(Member.read, folders), key=lambda member: member.card.cpu_seconds):
        source.verify()
        shutil.copytree(source.folder, league.folder / source.id)
        rate_newcomer(league, league.member(source.id))
    Tournament(league, [resolve(name, league) for name in (*league.ids(), *BASELINES)]).play()


def git(*arguments: str | Path) -> None:
    subprocess.run(["git", *arguments], cwd=BUNDLED_FOLDER, check=True)


def main(*folders: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        league = League.open(scratch, bundled=False)
        rated_league(list(folders), league)
        records = [*league.entries(MATCHES), *league.entries(TITLES)]
        paths = league.ids() + [str(path.relative_to(league.folder)) for path in records]
        if bundled_paths():
            git("rm", "-rqf", "--ignore-unmatch", *bundled_paths())
        shutil.copytree(league.folder, BUNDLED_FOLDER, dirs_exist_ok=True)
    manifest = json.dumps({"format": 1, "paths": paths}, indent=1)
    (BUNDLED_FOLDER / MANIFEST).write_text(manifest + "\n")
    git("add", "--force", MANIFEST, *paths)


if __name__ == "__main__":
    run(main)
