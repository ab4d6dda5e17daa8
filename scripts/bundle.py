"""Add members to the bundled league: `python scripts/bundle.py FOLDER...`.

It rates them against those that are there, copies all that is new into checkpoints/, lists it in
bundled.json and adds it to git. Nothing is taken out: what a release has shipped must stay.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from cyclopts import run

from c4league.agents.kinds import MemberSpec
from c4league.arena.ladder import baselines, rate_newcomer
from c4league.arena.tournament import Tournament
from c4league.league.card import Member
from c4league.league.contents import BUNDLED_FOLDER, MANIFEST
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.runtime.files import read_json

TITLE_GAMES = 8000  # Enough to show a lead of ten Elo.


def rate(folders: list[Path], league: League) -> None:
    for source in sorted(map(Member.read, folders), key=lambda member: member.card.cpu_seconds):
        source.verify()
        league.require_unused(source.id)
        shutil.copytree(source.folder, league.folder / source.id)
        rate_newcomer(league, member := league.member(source.id))
        if (holder := best_member(league, member.rules)) != member:
            rivals = [MemberSpec(member), MemberSpec(holder)]
            Tournament(league, member.rules, rivals, TITLE_GAMES).play()
    for rules in {Member.read(folder).rules for folder in folders}:
        everyone = [*map(MemberSpec, league.members(rules)), *baselines(rules)]
        Tournament(league, rules, everyone).play()


def main(*folders: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rate(list(folders), league := League.open(scratch))
        members = [Member.read(folder).id for folder in folders]
        records = (path for path in league.folder.glob("*/*") if path.parent.name not in members)
        new = members + sorted(str(path.relative_to(league.folder)) for path in records)
        shutil.copytree(league.folder, BUNDLED_FOLDER, dirs_exist_ok=True)
    manifest = read_json(BUNDLED_FOLDER / MANIFEST)
    manifest["paths"] = list(dict.fromkeys(manifest["paths"] + new))
    (BUNDLED_FOLDER / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    subprocess.run(["git", "add", "--force", MANIFEST, *new], cwd=BUNDLED_FOLDER, check=True)


if __name__ == "__main__":
    run(main)
