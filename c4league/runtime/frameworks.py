"""Whether RLlib brings in TensorFlow. It decides when it is imported, once for each process."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

from c4league.runtime.startup import collect_garbage_seldom

_NO_TENSORFLOW = "RLLIB_TEST_NO_TF_IMPORT"  # Saves 5 s and 600 MB in each process.
_TENSORFLOW = {
    "TF_USE_LEGACY_KERAS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # Or it takes all of a GPU that torch may share.
}


def variables(tensorflow: bool) -> dict[str, str]:
    return dict(_TENSORFLOW) if tensorflow else {_NO_TENSORFLOW: "1"}


def set_environment(tensorflow: bool) -> None:
    """For this process, and those that it starts from now on."""
    os.environ.pop(_NO_TENSORFLOW, None)
    os.environ.update(variables(tensorflow))


def import_rllib(tensorflow: bool = False) -> None:
    """Call before importing from RLlib. Once RLlib is in, it changes nothing."""
    if "ray.rllib" in sys.modules:
        return
    tensorflow = tensorflow or "tensorflow" in sys.modules
    set_environment(tensorflow)
    if tensorflow:
        import tensorflow as _  # noqa: F401  # First, or RLlib turns eager execution off.
    # RLlib warns on each of its modules that finds TensorFlow switched off.
    logging.getLogger("ray.rllib.utils.framework").setLevel(logging.ERROR)
    import ray.rllib  # noqa: F401


@contextlib.contextmanager
def choice_kept_private() -> Iterator[None]:
    """For library calls: the caller's child processes mustn't inherit "no TensorFlow"."""
    was_set = _NO_TENSORFLOW in os.environ
    if "ray.rllib" in sys.modules and _rllib_tensorflow() is None:
        os.environ[_NO_TENSORFLOW] = "1"  # RLlib imports some of its modules late.
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_NO_TENSORFLOW, None)


def worker_setup(tensorflow: bool) -> dict[str, str]:
    """The part of Ray's runtime environment that each worker runs first."""
    hook = _start_with_tensorflow if tensorflow else collect_garbage_seldom
    return {"worker_process_setup_hook": f"{hook.__module__}.{hook.__name__}"}


def _start_with_tensorflow() -> None:
    collect_garbage_seldom()
    import_rllib(tensorflow=True)


def rllib_runs_tf2() -> bool:
    legacy_keras = os.environ.get("TF_USE_LEGACY_KERAS") == "1"
    tensorflow = _rllib_tensorflow()
    return legacy_keras and tensorflow is not None and bool(tensorflow.executing_eagerly())


def _rllib_tensorflow() -> Any:
    return getattr(sys.modules.get("ray.rllib.utils.tf_utils"), "tf1", None)
