"""Doing many pieces of work on the Ray cluster that this process is connected to."""

import itertools
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

from c4league.errors import LeagueError, RunFailed

T = TypeVar("T")


def on_ray(jobs: Iterable[Callable[[], T]], at_once: int, what: str) -> Generator[T, None, None]:
    """Their results, in order. Closing it cancels the rest. `what` names the work if it fails."""
    import ray

    task = ray.remote(_outcome)
    started = enumerate(map(task.remote, jobs))
    running: dict[Any, int] = {}
    ended: dict[int, Any] = {}
    try:
        for number in itertools.count():
            while number not in ended:
                running |= {job: n for n, job in itertools.islice(started, at_once - len(running))}
                if not running:
                    return
                [job], _ = ray.wait(list(running))
                ended[running.pop(job)] = job
            if isinstance(result := ray.get(ended.pop(number)), LeagueError):
                raise result
            yield result
    except ray.exceptions.RayError as error:
        raise RunFailed(f"{what} failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        for job in running:
            ray.cancel(job)


def _outcome(job: Callable[[], T]) -> T | LeagueError:
    try:
        return job()
    except LeagueError as error:  # Raised, it would come back with a traceback for a message.
        return error
