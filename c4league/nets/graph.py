"""Running a member that is an ONNX graph.

Every such graph has one form, whatever is inside: `observation` [B, 126] -> `logits` [B, 7], with
full columns masked, and `value` [B].
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from c4league.errors import AgentFailed
from c4league.game.bitboard import COLUMNS, Boards, Floats
from c4league.game.observation import to_observations

OBSERVATION, LOGITS, VALUE = "observation", "logits", "value"
NO_VALUE = "c4league.no_value"  # A key of the model's metadata: its `value` is always 0.
TOLERANCE = 5e-3  # In a probability or a value. It leaves room for a network in float16.
_CHUNK = 256  # Rows in one run, which bounds the memory of the layers between.


def open_session(graph: bytes) -> Any:
    """On one thread: matches and training already have a process for each core."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or onnxruntime reports to Microsoft.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    threads = os.environ.get("C4LEAGUE_ONNX_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each size of batch.
    options.log_severity_level = 4  # Errors are raised, so they needn't be printed as well.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def agree(ours: Sequence[Floats], theirs: Sequence[Floats | None]) -> bool:
    """Each is logits and values. Their values may be None, and are clipped as a member's are."""
    from scipy.special import softmax

    (logits, values), (their_logits, their_values) = ours, theirs
    pairs = [(softmax(logits, axis=1), softmax(their_logits, axis=1))]
    pairs += [] if their_values is None else [(values, their_values.clip(-1, 1))]
    return all(np.allclose(a, b, rtol=0, atol=TOLERANCE) for a, b in pairs)


class GraphNetwork:
    def __init__(self, graph: bytes) -> None:
        try:
            self._session = open_session(graph)
        except Exception as error:  # onnxruntime's errors have no base of their own.
            raise ValueError(f"onnxruntime can't open its graph: {error}") from error
        self.has_value = NO_VALUE not in self._session.get_modelmeta().custom_metadata_map

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        logits, values = self.run(to_observations(boards))
        if np.isnan(logits).any() or np.isnan(values).any():
            raise AgentFailed("a member's ONNX graph gave NaN")
        return logits, values if self.has_value else np.full_like(values, np.nan)

    def run(self, observations: Floats) -> tuple[Floats, Floats]:
        logits = np.empty((len(observations), COLUMNS), np.float32)
        values = np.empty(len(observations), np.float32)
        for start in range(0, len(observations), _CHUNK):
            rows = slice(start, start + _CHUNK)
            logits[rows], values[rows] = self._session.run(None, {OBSERVATION: observations[rows]})
        return logits, values
