"""Running a member that is an ONNX graph.

Every such graph has one form, whatever is inside: `observation` [B, 3 * cells] -> `logits`
[B, columns], with full columns masked, and `value` [B].
"""

import time
from collections.abc import Sequence

import numpy as np

from c4league import limits
from c4league.errors import AgentFailed
from c4league.game.bitboard import Boards, Floats
from c4league.game.observation import to_observations
from c4league.game.rules import Rules
from c4league.nets.sessions import open_session, run_stoppably

OBSERVATION, LOGITS, VALUE = "observation", "logits", "value"
NO_VALUE = "c4league.no_value"  # A key of the model's metadata: its `value` is always 0.
TOLERANCE = 5e-3  # In a probability or a value. It leaves room for a network in float16.
_CHUNK = 256  # Rows in one run, which bounds the memory of the layers between.
_SLOW_SECONDS = 0.005  # For a row. Above it, a thread for each run costs little.


def agree(ours: Sequence[Floats], theirs: Sequence[Floats | None]) -> bool:
    """Each is logits and values. Their values may be None, and are clipped as a member's are."""
    from scipy.special import softmax

    (logits, values), (their_logits, their_values) = ours, theirs
    pairs = [(softmax(logits, axis=1), softmax(their_logits, axis=1))]
    pairs += [] if their_values is None else [(values, their_values.clip(-1, 1))]
    return all(np.allclose(a, b, rtol=0, atol=TOLERANCE) for a, b in pairs)


class GraphNetwork:
    def __init__(self, rules: Rules, graph: bytes) -> None:
        self._rules = rules
        try:
            self._session = open_session(graph)
        except Exception as error:  # onnxruntime's errors have no base of their own.
            raise ValueError(f"onnxruntime can't open its graph: {error}") from error
        self._may_loop = b"Loop" in graph  # The one operator that needn't end.
        self._is_slow = True  # Until a run shows otherwise.
        self.has_value = NO_VALUE not in self._session.get_modelmeta().custom_metadata_map

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        logits, values = self.run(to_observations(self._rules, boards))
        if np.isnan(logits).any() or np.isnan(values).any():
            raise AgentFailed("a member's ONNX graph gave NaN")
        return logits, values if self.has_value else np.full_like(values, np.nan)

    def run(self, observations: Floats) -> tuple[Floats, Floats]:
        logits = np.empty((len(observations), self._rules.columns), np.float32)
        values = np.empty(len(observations), np.float32)
        for start in range(0, len(observations), _CHUNK):
            rows = slice(start, start + _CHUNK)
            logits[rows], values[rows] = self._outputs({OBSERVATION: observations[rows]})
        return logits, values

    def _outputs(self, feeds: dict[str, Floats]) -> Sequence[Floats]:
        began = time.monotonic()
        try:
            if self._may_loop or self._is_slow:
                return run_stoppably(self._session, feeds)
            return list(self._session.run(None, feeds))
        except TimeoutError as error:
            cause = f"ran for over {limits.TRIAL_SECONDS} s"
            raise AgentFailed(f"a member's ONNX graph {cause}") from error
        except Exception as error:
            raise AgentFailed(f"a member's ONNX graph failed: {error}") from error
        finally:
            self._is_slow = time.monotonic() - began > _SLOW_SECONDS * len(feeds[OBSERVATION])
