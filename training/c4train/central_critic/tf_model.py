"""In TensorFlow, eager or graph: an actor that sees its own view, and a critic that sees all."""

from typing import Any

import tensorflow as tf
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

from c4league.nets.model_arguments import base_arguments
from c4train.central_critic.game import OBSERVATION_SIZE, OWN_VIEW, VIEW_SIZE

WIDTH = 32


class CentralCriticModel(TFModelV2):
    def __init__(self, *positional: Any, **named: Any) -> None:
        super().__init__(*base_arguments(positional, named))
        self.actor, self.critic = _network(VIEW_SIZE, 2), _network(OBSERVATION_SIZE, 1)

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[Any, Any]:
        observations = tf.cast(input_dict["obs"], tf.float32)
        self._values = self.critic(observations)[:, 0]
        return self.actor(observations[:, OWN_VIEW]), state

    def value_function(self) -> Any:
        return self._values


def _network(inputs: int, outputs: int) -> Any:
    layers = tf.keras.layers
    return tf.keras.Sequential(
        [tf.keras.Input(inputs), layers.Dense(WIDTH, "tanh"), layers.Dense(outputs)]
    )
