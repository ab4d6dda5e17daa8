"""`report` on a real run, beside a tournament of its members, and on a run ten times as long."""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from cyclopts import run

from c4league.league.card import CARD_FILE
from c4league.league.contents import MEASURES
from c4league.league.store import League

TIMES = 10


def seconds(league: Path, *arguments: str) -> float:
    command = [sys.executable, "-m", "c4league", *arguments, "--league", league]
    started = time.monotonic()
    subprocess.run(command, cwd=league.parent, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def lengthened(league: League, name: str, folder: Path) -> None:
    """Each member ten times over, with no games, which the report must then play too."""
    for number, member in enumerate(each for each in league.members_of(name) for _ in range(TIMES)):
        published = member.card.published + timedelta(microseconds=number)
        card = member.card.model_copy(
            update={"id": f"{name}-v{number + 1}", "published": published}
        )
        (folder / card.id).mkdir(parents=True)
        for file in card.files:
            (folder / card.id / file).symlink_to(member.folder / file)
        (folder / card.id / CARD_FILE).write_text(card.model_dump_json())


def main(name: str, league: Path = Path("checkpoints")) -> None:
    """The league is left as it is. The run should have had no report yet."""
    source, report = League.existing(league), ("report", name, "--out", "report.html")
    count = len(source.members_of(name))
    with tempfile.TemporaryDirectory() as scratch:
        real, peer, long = (Path(scratch) / each for each in ("real", "peer", "long"))
        for copy in (real, peer):
            shutil.copytree(source.folder, copy, ignore=shutil.ignore_patterns(MEASURES))
        lengthened(source, name, long)
        first, again = seconds(real, *report), seconds(real, *report)
        print(f"{count} members: {first:.1f} s, and {again:.1f} s the second time")
        slow, slow_again = seconds(long, *report), seconds(long, *report)
        print(f"{TIMES * count}: {slow / first:.1f} and {slow_again / again:.1f} times as long")
        print(f"their tournament: {seconds(peer, 'tournament', f'{name}-v*') / first:.1f} times")


if __name__ == "__main__":
    run(main)
