"""The TF2 model. Checkpoints name it by this path, so neither the module nor the class moves."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

from c4league.game.bitboard import Flags, Floats, Ints, plies
from c4league.game.observation import legal_moves, to_boards
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT, NORM_EPSILON, weight_shapes
from c4league.nets.features import TABLE_SCALE, feature_bags
from c4league.nets.model_arguments import base_arguments, own_config, rules_in


class ResidualModel(TFModelV2):
    """The same network as `ResidualNetwork`, with the same names and shapes for its weights."""

    def __init__(self, *positional: Any, **named: Any) -> None:
        super().__init__(*base_arguments(positional, named))
        own = own_config(self.model_config)
        self._rules, self._blocks = rules_in(own), own["blocks"]
        self._weights = {
            key: tf.Variable(_initial(key, shape), name=key)
            for key, shape in weight_shapes(self._rules, own["width"], self._blocks).items()
        }

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[Any, Any]:
        observations = tf.cast(input_dict["obs"], tf.float32)
        read = functools.partial(_read_observations, self._rules)
        inputs = tf.numpy_function(read, [observations], [tf.int64, tf.int64, tf.bool, tf.bool])
        features, owners, flipped, second_to_move = (tf.reshape(each, [-1]) for each in inputs)
        # Adding 0 makes the gradient dense, which is all that RLlib can clip.
        rows = tf.gather(self._weights["table.weight"] + 0.0, features)
        stream = tf.math.unsorted_segment_sum(rows, owners, tf.shape(observations)[0])
        for layer in range(0, 2 * self._blocks, 2):
            hidden = tf.nn.relu(self._dense(f"layers.{layer}", _normalise(stream)))
            stream += self._dense(f"layers.{layer + 1}", hidden * hidden)
        as_first, as_second = tf.split(self._dense("head", _normalise(stream)), 2, axis=1)
        head = tf.where(second_to_move[:, None], as_second, as_first)
        self._values = tf.tanh(head[:, -1])
        logits = tf.where(flipped[:, None], head[:, -2::-1], head[:, :-1])
        return tf.where(
            observations[:, legal_moves(self._rules)] > 0.5, logits, ILLEGAL_LOGIT
        ), state

    def value_function(self) -> Any:
        return self._values

    def variables(self, as_dict: bool = False) -> Any:
        return dict(self._weights) if as_dict else list(self._weights.values())

    def residual_weights(self) -> dict[str, Floats]:
        return {name: variable.numpy() for name, variable in self._weights.items()}

    def set_residual_weights(self, weights: dict[str, Floats]) -> None:
        for name, variable in self._weights.items():
            variable.assign(weights[name])

    def _dense(self, name: str, inputs: Any) -> Any:
        product = tf.matmul(inputs, self._weights[f"{name}.weight"], transpose_b=True)
        return product + self._weights[f"{name}.bias"]


def _initial(name: str, shape: tuple[int, ...]) -> Any:
    if name == "table.weight":
        return tf.random.normal(shape, stddev=TABLE_SCALE)
    if name.startswith("head"):
        return tf.zeros(shape)
    return tf.random.uniform(shape, -1, 1) / shape[-1] ** 0.5


def _read_observations(rules: Rules, observations: Floats) -> tuple[Ints, Ints, Flags, Flags]:
    boards = to_boards(rules, observations)
    features, offsets, flipped = feature_bags(rules, boards)
    owners = np.repeat(np.arange(len(boards)), np.diff(offsets))
    return features, owners, flipped, plies(rules, boards) % 2 == 1


def _normalise(stream: Any) -> Any:
    mean, variance = tf.nn.moments(stream, axes=[1], keepdims=True)
    return (stream - mean) * tf.math.rsqrt(variance + NORM_EPSILON)
