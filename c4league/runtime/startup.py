"""Quicker starts and exits for the command and for Ray's workers. Library calls don't use it."""

import atexit
import gc

_USUAL_THRESHOLDS = gc.get_threshold()
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """RLlib's import makes a million lasting objects, and checking them takes a third of its time.

    At the exit they would all be checked once more, for nothing.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def collect_garbage_as_usual() -> None:
    """For a process that has started and must stay small."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
