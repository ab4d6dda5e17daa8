"""In TF2: two kinds of model on one first layer."""

from typing import Any

import tensorflow as tf
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

from c4league.nets.model_arguments import base_arguments, own_config
from c4train.shared_weights.sharing import ACTIONS, OBSERVATION_SIZE, WIDTH


class ShallowModel(TFModelV2):
    private_layers = 1

    def __init__(self, *positional: Any, **named: Any) -> None:
        super().__init__(*base_arguments(positional, named))
        self.shared = own_config(self.model_config)["shared"].get(_first_layer)
        self.actor, self.critic = self._tower(ACTIONS), self._tower(1)

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[Any, Any]:
        features = self.shared(tf.cast(input_dict["obs"], tf.float32))
        self._values = self.critic(features)[:, 0]
        return self.actor(features), state

    def value_function(self) -> Any:
        return self._values

    def _tower(self, outputs: int) -> Any:
        hidden = [tf.keras.layers.Dense(WIDTH, "tanh") for _ in range(self.private_layers)]
        return tf.keras.Sequential([tf.keras.Input(WIDTH), *hidden, tf.keras.layers.Dense(outputs)])


class DeepModel(ShallowModel):
    private_layers = 2


def _first_layer() -> Any:
    return tf.keras.Sequential(
        [tf.keras.Input(OBSERVATION_SIZE), tf.keras.layers.Dense(WIDTH, "tanh")]
    )
