"""Why a trial failed. Tune keeps that only in files, which a full disk leaves empty."""

import contextlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from c4league.errors import RunFailed

RESUME = "add --resume"


@contextlib.contextmanager
def errors_of_trials(advice: str = RESUME) -> Iterator[list[BaseException]]:
    """Keeps Tune's log off the screen, and collects the trials' errors from it."""
    from ray.tune import TuneError  # Late, since workers import this file.

    errors: list[BaseException] = []

    def note(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1] and record.msg.startswith("Trial task failed"):
            errors.append(record.exc_info[1])
        return False

    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    controller = logging.getLogger("ray.tune.execution.tune_controller")
    controller.setLevel(logging.ERROR)
    controller.addFilter(note)
    try:
        yield errors
    except (TuneError, OSError) as error:
        # Tune wraps most of what goes wrong in this process.
        cause = (error.__context__ or error) if isinstance(error, TuneError) else error
        raise run_failed(cause, advice=advice) from error
    finally:
        controller.removeFilter(note)


def run_failed(
    error: BaseException | None, details: Path | None = None, advice: str = RESUME
) -> RunFailed:
    return RunFailed(f"the run failed: {cause_of(error, details)}; once that is mended, {advice}")


def cause_of(error: BaseException | None, details: Path | None = None) -> str:
    cause = str(error or "no cause was given").strip().splitlines()[-1]
    cause = re.sub(r"^c4[\w.]+: ", "", cause)  # Our own errors' classes add nothing.
    if details and details.exists() and details.stat().st_size:
        cause += f" (more in {details})"
    return cause
