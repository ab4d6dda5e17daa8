"""Timing on one core. CPU time is used, so that other programs disturb a ratio little."""

import time
from collections.abc import Callable

import torch

torch.set_num_threads(1)


def rate(work: Callable[[], int], seconds: float = 0) -> float:
    """Units a CPU second. `work` returns how many it did, and is repeated for `seconds`."""
    start, units = time.process_time(), 0
    while True:
        units += work()
        if (spent := time.process_time() - start) >= seconds:
            return units / spent
