"""Opening and running ONNX graphs, which may be anybody's, within a limit of time."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from c4league import limits

Feeds = Mapping[str, Any]  # An input's name -> its array.


_too_slow: set[int] = set()  # The hashes of graphs that didn't open in time.


class Unopened(ValueError):
    pass


def open_session(graph: bytes) -> Any:
    """It ends on Ctrl-C, or with `TimeoutError`, though nothing stops onnxruntime's own work."""
    too_slow = TimeoutError(f"it takes over {limits.TRIAL_SECONDS} s")
    if hash(graph) in _too_slow:  # Or each request for it would wait, and take another core.
        raise too_slow
    create, opening = _opener(graph), Future[Any]()

    def work() -> None:
        try:
            opening.set_result(create())
        except Exception as error:
            opening.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)  # A pool's thread would delay the exit.
    thread.start()
    try:
        return opening.result(limits.TRIAL_SECONDS)
    except TimeoutError:
        _too_slow.add(hash(graph))
        raise too_slow from None
    finally:
        thread.join(1)  # One that ends while Python is shutting down aborts the process.


def _opener(graph: bytes) -> Callable[[], Any]:
    """It runs on one thread: matches and training already have a process for each core."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or onnxruntime reports to Microsoft.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    threads = os.environ.get("C4LEAGUE_ONNX_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each size of batch.
    options.log_severity_level = 4  # Errors are raised, so they needn't be printed as well.
    options.add_session_config_entry("session.load_model_format", "ONNX")  # What we checked.
    return lambda: onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_stoppably(session: Any, feeds: Feeds) -> list[Any]:
    """For a graph that may take long: it ends on Ctrl-C, or with `TimeoutError`."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.log_severity_level = 4
    with ThreadPoolExecutor(1) as thread:
        try:
            return list(
                thread.submit(session.run, None, feeds, options).result(limits.TRIAL_SECONDS)
            )
        finally:
            options.terminate = True


def run_apart(graph: bytes, runs: Sequence[Feeds]) -> list[list[Any]]:
    """Each run's outputs; or `Unopened`, another `ValueError`, or `TimeoutError`.

    Only ending a process stops onnxruntime while it opens a graph, or inside one operator.
    """
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((graph, runs, limits.TRIAL_SECONDS)),
            capture_output=True,
            timeout=limits.TRIAL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(
            f"takes over {limits.TRIAL_SECONDS} s to open and answer a few games' positions"
        ) from None
    if child.returncode:
        raise Unopened(f"it crashed or ran out of memory (status {child.returncode})")
    opened, result = pickle.loads(child.stdout)
    if isinstance(result, str):
        raise (ValueError if opened else Unopened)(result)
    return list(result)


def tensors_in(message: Any) -> Iterator[Any]:
    """Wherever they are: onnx's own walk misses some, which onnxruntime would then go and read."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from tensors_in(part)


def _answers(graph: bytes, runs: Sequence[Feeds]) -> tuple[bool, list[list[Any]] | str]:
    """Whether it opened; and its outputs, or what went wrong."""
    session = None
    try:
        session = _opener(graph)()
        return True, [session.run(None, feeds) for feeds in runs]
    except Exception as error:  # onnxruntime's errors have no base of their own.
        return session is not None, str(error)


if __name__ == "__main__":
    *job, seconds = pickle.load(sys.stdin.buffer)
    signal.alarm(math.ceil(seconds) + 1)  # In case its parent is killed.
    pickle.dump(_answers(*job), sys.stdout.buffer)
