"""`report` on a real run, beside a tournament of its members, and on a run ten times as long."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cyclopts import run

from c4league.agents.kinds import MemberSpec
from c4league.league.card import CARD_FILE, Member
from c4league.league.contents import MATCHES, MEASURES
from c4league.league.matches import read_match, store_match
from c4league.league.store import League

TIMES = 10


def seconds(league: Path, *arguments: str) -> float:
    command = [sys.executable, "-m", "c4league", *arguments, "--league", league]
    started = time.monotonic()
    subprocess.run(command, cwd=league.parent, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def lengthened(league: League, name: str, longer: League) -> None:
    """Each member ten times over, and each copy with its original's rating games."""
    matches = list(filter(None, map(read_match, league.entries(MATCHES))))
    for copy in range(TIMES):
        sides = {}
        for number, member in enumerate(league.members_of(name)):
            card = member.card.model_copy(update={"id": f"{name}-v{TIMES * number + copy + 1}"})
            (folder := longer.folder / card.id).mkdir(parents=True)
            for file in card.files:
                (folder / file).symlink_to(member.folder / file)
            (folder / CARD_FILE).write_text(card.model_dump_json())
            sides[MemberSpec(member).side] = MemberSpec(Member(folder, card)).side
        for match in (each for each in matches if sides.keys() & {each.a, each.b}):
            renamed = {"a": sides.get(match.a, match.a), "b": sides.get(match.b, match.b)}
            store_match(longer, match.model_copy(update=renamed))


def main(name: str, league: Path = Path("checkpoints")) -> None:
    """The league is left as it is. The run should have had no report yet."""
    source, report = League.existing(league), ("report", name, "--out", "report.html")
    count = len(source.members_of(name))
    with tempfile.TemporaryDirectory() as scratch:
        real, peer, long = (Path(scratch) / each for each in ("real", "peer", "long"))
        for copy in (real, peer):
            shutil.copytree(source.folder, copy, ignore=shutil.ignore_patterns(MEASURES))
        lengthened(source, name, League(long))
        first, again = seconds(real, *report), seconds(real, *report)
        print(f"{count} members: {first:.1f} s, and {again:.1f} s the second time")
        slow, slow_again = seconds(long, *report), seconds(long, *report)
        print(f"{TIMES * count}: {slow / first:.1f} and {slow_again / again:.1f} times as long")
        print(f"their tournament: {seconds(peer, 'tournament', f'{name}-v*') / first:.1f} times")


if __name__ == "__main__":
    run(main)
