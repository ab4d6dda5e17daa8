"""Replaying a function's work on a GPU, where launching its small kernels would take the time."""

import itertools
from collections.abc import Callable

import torch

_PLAIN_CALLS = 3  # In these, libraries and optimisers set themselves up, which can't be recorded.


def replayed(function: Callable[[], None]) -> Callable[[], None]:
    """The function must use the same tensors each time, and never wait for a result."""
    graph, stream, calls = torch.cuda.CUDAGraph(), torch.cuda.Stream(), itertools.count()

    def call() -> None:
        if (number := next(calls)) < _PLAIN_CALLS:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                function()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if number == _PLAIN_CALLS:
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                function()
        graph.replay()

    return call
