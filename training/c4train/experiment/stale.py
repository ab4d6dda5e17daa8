"""The stored runs that can't count as the file's. Only --redo deletes them."""

import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from c4league.errors import BadRequest, LeagueError
from c4league.runtime.files import remove_abandoned, temporary_beside
from c4league.runtime.printable import printable
from c4train.experiment import digests
from c4train.experiment.records import UNRECORDED
from c4train.experiment.variants import SeedRun, Variant

OTHER_CODE = "the training code or a library has changed since"
CAUSES_SHOWN = 8


@dataclass(frozen=True)
class Stale:
    runs: list[SeedRun]  # Of one variant.
    cause: str

    def __str__(self) -> str:
        seeds = ", ".join(str(run.seed) for run in self.runs)
        word = "seeds" if self.runs[1:] else "seed"
        return f"variant {self.runs[0].variant.name}, {word} {seeds}: {self.cause}"


def stale_runs(variants: list[Variant], *, only_finished: bool, any_code: bool) -> list[Stale]:
    code = None if any_code else digests.training_code()
    found: dict[tuple[Variant, str], list[SeedRun]] = defaultdict(list)
    for variant in variants:
        runs = [run for run in variant.stored_runs() if run.finished or not only_finished]
        change = variant.change() if runs else None
        for run in runs:
            # Seeds that aren't asked for share `variant.json`, and nothing else.
            if cause := change or (run.seed <= variant.budget.seeds and _fault_of(run, code)):
                found[variant, cause].append(run)
    return [Stale(runs, cause) for (_, cause), runs in found.items()]


def refusal(stale: list[Stale], file: Path) -> BadRequest:
    causes = [*map(str, stale[:CAUSES_SHOWN])]
    if more := [run for each in stale[CAUSES_SHOWN:] for run in each.runs]:
        causes.append(f"and {len(more)} more of {', '.join({r.variant.name: 0 for r in more})}")
    ways = ["Undo that", "give the variant a new name"]
    if any(each.cause == OTHER_CODE for each in stale):
        ways.append("add --keep to go on with what the other code trained")
    return BadRequest(
        f"{file} has runs that can't count: {'; '.join(causes)}. {', '.join(ways)}, "
        "or add --redo to delete these runs and train them again"
    )


def delete(stale: list[Stale]) -> None:
    for each in stale:
        print(printable(f"Deleting {each}."), file=sys.stderr)
        for path in (run.folder.path for run in each.runs):
            remove_abandoned(path.parent)
            shutil.rmtree(path.rename(temporary_beside(path)))  # So that no half of one stays.


def _fault_of(run: SeedRun, code: str | None) -> str | None:
    try:
        made = run.provenance()
        for name, digest in run.variant.inputs.items():
            if made.inputs.get(name, digest) != digest:
                return f"{name} has changed since"
        run.require_whole()
    except LeagueError as error:
        return error.message.partition("; ")[0]  # The rest is advice for a run by itself.
    return OTHER_CODE if code and made.code - {code, UNRECORDED} else None
