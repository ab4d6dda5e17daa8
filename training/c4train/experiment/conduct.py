"""An experiment from its file to its report: check, train, measure, conclude."""

import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path

from c4league.errors import BadRequest, RunFailed
from c4league.league.store import League
from c4league.runtime import cluster
from c4league.runtime.files import absolute, require_writable
from c4league.runtime.printable import as_json
from c4train.experiment import digests, findings, stale
from c4train.experiment.design import Design, errors_at, read_design
from c4train.experiment.measuring import Measurements, measure
from c4train.experiment.variants import SeedRun, Variant, in_turn
from c4train.runs.folder import RunFolder
from c4train.runs.launch import require_gpu
from c4train.runs.stopping import interrupt, on_stop_signal, outliving_readers


@dataclass(frozen=True)
class Request:
    file: Path
    league: League
    runs: Path
    parallel: int | None
    redo: bool
    keep: bool
    report_only: bool
    address: str | None

    @property
    def folder(self) -> Path:
        return absolute(self.runs) / "experiments" / self.file.stem


@on_stop_signal(interrupt)
@outliving_readers()
def conduct(request: Request, json: bool) -> None:
    design, variants = _checked(request)
    with RunFolder(request.folder).claim():
        any_code = request.keep or request.report_only
        found = stale.stale_runs(variants, only_finished=request.report_only, any_code=any_code)
        if found and not request.redo:
            raise stale.refusal(found, request.file)
        stale.delete(found)
        try:
            with contextlib.redirect_stdout(sys.stderr):  # Ray reports a lost process on stdout.
                measured, failed = _train_and_measure(design, variants, request)
        except KeyboardInterrupt:
            print(
                "Stopped. The same command goes on from here, and --report-only reports on the "
                "runs that are finished.",
                file=sys.stderr,
            )
            raise
        from c4train.experiment.report import print_report, write_files  # It imports matplotlib.

        reply = findings.reply_of(design, measured, failed, request.folder)
        write_files(reply, measured)
        print(as_json(reply)) if json else print_report(reply)
    if failed:
        raise _failure(failed)


def _checked(request: Request) -> tuple[Design, list[Variant]]:
    if request.parallel is not None and request.parallel < 1:
        raise BadRequest(f"--parallel must be 1 or more, not {request.parallel}")
    if request.redo and request.report_only:
        raise BadRequest("--report-only trains nothing, so it takes no --redo")
    design, variants = read_design(request.file, request.league), []
    require_writable(request.folder, "--runs", folder=True)
    for name, flags in design.variants.items():
        with errors_at(f"{request.file}: variant {name}"):
            variants.append(variant := Variant(name, flags, design.budget, request.folder))
            if flags.gpus and request.address is None and not request.report_only:
                require_gpu(variant.example.framework)
    if request.address is not None:
        cluster.require_reachable(request.address)
    return design, variants


def _train_and_measure(
    design: Design, variants: list[Variant], request: Request
) -> tuple[Measurements, dict[SeedRun, str]]:
    code = digests.measuring_code()
    with contextlib.ExitStack() as stack:  # It keeps the training's Ray for the measuring.
        failed = {} if request.report_only else _train(variants, request, stack)
        if not any(run.finished for run in variants[0].runs):
            cause = f"no run of {variants[0].name} is finished, and the others are measured from it"
            raise _failure(failed) if failed else BadRequest(cause)
        finished = [run for variant in variants for run in variant.runs if run.finished]
        # After an edit, this process has one code and a new one has another.
        kept = request.folder / ".measured" / "-".join(sorted({code, digests.measuring_code()}))
        return measure(finished, design, kept, request.address, request.parallel), failed


def _train(
    variants: list[Variant], request: Request, stack: contextlib.ExitStack
) -> dict[SeedRun, str]:
    for variant in variants:
        variant.store()
    for run in (runs := in_turn(variants)):
        if not run.finished and run.has_ended():
            run.finish()
    if not (waiting := [run for run in runs if not run.finished]):
        return {}
    minutes = len(waiting) * variants[0].budget.cpu_minutes
    print(f"Training {len(waiting)} of {len(runs)} runs: {minutes:g} CPU minutes.", file=sys.stderr)
    kinds = [run.variant.example for run in waiting]
    from c4train.experiment.trials import train_all

    cpus = max(kind.learner_cores + kind.workers for kind in kinds)
    tensorflow = any(kind.tensorflow for kind in kinds)
    stack.enter_context(
        cluster.connect(request.address, cpus=cpus, tensorflow=tensorflow, shielded=True)
    )
    return train_all(waiting, request.parallel)


def _failure(failed: dict[SeedRun, str]) -> RunFailed:
    first, *others = failed
    more = f" (so did {'; '.join(map(str, others))})" if others else ""
    return RunFailed(f"{first} failed{more}: {failed[first]}; the same command tries again")
