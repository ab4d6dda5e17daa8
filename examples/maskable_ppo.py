"""Train Stable-Baselines3's MaskablePPO against two baselines, and write it to student.onnx.

Usage: python maskable_ppo.py [STEPS]
"""

import sys

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env


class LogitsAndValue(torch.nn.Module):
    """SB3's policy samples an action, but a member needs every column's logit."""

    def __init__(self, policy: torch.nn.Module) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observation: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        actor, critic = self.policy.mlp_extractor(self.policy.extract_features(observation))
        return self.policy.action_net(actor), self.policy.value_net(critic).clamp(-1, 1)


torch.set_num_threads(1)
env = make_vec_env(
    "c4league.envs:ConnectFour-v0",
    n_envs=32,
    seed=0,
    env_kwargs={"opponent": ["random", "negamax-2"], "layout": "pettingzoo"},
)
model = MaskablePPO(
    "MlpPolicy",
    env,
    learning_rate=2e-3,
    n_steps=64,
    batch_size=512,
    n_epochs=4,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    seed=0,
    device="cpu",
)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 60_000)

torch.onnx.export(
    LogitsAndValue(model.policy).eval(),
    (torch.zeros(1, *env.observation_space.shape),),
    "student.onnx",
    input_names=["observation"],
    output_names=["logits", "value"],
    dynamic_axes={name: {0: "batch"} for name in ("observation", "logits", "value")},
    dynamo=False,  # The newer exporter needs onnxscript too.
)
