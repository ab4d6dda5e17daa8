"""An experiment's file and runs, made in the working folder without any training."""

from pathlib import Path

from c4train.experiment.design import read_design
from c4train.experiment.variants import Variant
from c4train.runs.records import Totals
from tests.support import bundled_league, publish_copy

HEAD = "seeds = 2\ncpu_minutes = 1\n"
FOLDER = Path("runs/experiments/e")


def write(text, encoding="utf-8"):
    Path("e.toml").write_bytes(text.encode(encoding))
    return "e.toml"


def variants_in(text, league=None, encoding="utf-8"):
    design = read_design(Path(write(text, encoding)), league or bundled_league())
    return [Variant(*each, design.budget, FOLDER.resolve()) for each in design.variants.items()]


def train_with(run, *bundled_ids, seconds=60):
    """As if the run had published these members, evenly over that CPU time."""
    run.variant.store()
    begun = run.begin()
    run.note_code()
    for number, member_id in enumerate(bundled_ids, 1):
        source, spent = bundled_league().member(member_id), seconds * number / len(bundled_ids)
        member = publish_copy(run.league, begun.name, source, run_id=begun.record.id)
        line = {"iteration": number, "cpu_seconds": spent, "games": 9, "published": member.id}
        run.folder.add_metrics(line)
    (checkpoint := run.folder.path / f"tune/trial/checkpoint_{number - 1:06}").mkdir(parents=True)
    (checkpoint / "learner.pt").write_text("weights")
    run.folder.note_checkpoint(checkpoint, Totals(iteration=number, cpu_seconds=seconds))


def finish_with(run, *bundled_ids):
    train_with(run, *bundled_ids)
    run.finish()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
