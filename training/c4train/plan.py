"""Where a run was meant to end, and on what. A resume that is given no new limit keeps to it."""

from dataclasses import replace
from typing import Any

from c4train.folder import RunFolder
from c4train.settings import RunSettings

_ROUNDING_MINUTES = 0.1 / 60  # The metrics' clocks are rounded to a tenth of a second.


def plan_of(run: RunSettings) -> dict[str, Any]:
    """Its limits are totals across resumes."""
    minutes, cpu_minutes = RunFolder(run.folder).minutes_at_checkpoint() if run.resume else (0, 0)
    limits = {
        "iterations": run.iterations,
        "minutes": run.minutes and minutes + run.minutes,
        "cpu_minutes": run.cpu_minutes and cpu_minutes + run.cpu_minutes,
    }
    return {
        "limits": {name: limit for name, limit in limits.items() if limit},
        "resources": {"workers": run.workers, "gpus": run.gpus},
        "on_cluster": run.address is not None,
    }


def with_limits_of(plan: dict[str, Any], run: RunSettings) -> RunSettings:
    """What is left of them at the last checkpoint. A run that had reached one is unchanged."""
    done = _done(RunFolder(run.folder))
    left = {name: limit - done[name] for name, limit in plan["limits"].items()}
    if not left or min(left.values()) < _ROUNDING_MINUTES:
        return run
    return replace(
        run,
        iterations=plan["limits"].get("iterations"),
        minutes=left.get("minutes"),
        cpu_minutes=left.get("cpu_minutes"),
    )


def resources_of(plan: dict[str, Any], address: str | None) -> dict[str, Any]:
    """A cluster's workers would swamp one machine."""
    return dict(plan["resources"]) if plan["on_cluster"] == (address is not None) else {}


def _done(folder: RunFolder) -> dict[str, float]:
    minutes, cpu_minutes = folder.minutes_at_checkpoint()
    iterations = folder.latest_checkpoint()[1]
    return {"iterations": iterations, "minutes": minutes, "cpu_minutes": cpu_minutes}
