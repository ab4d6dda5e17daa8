"""A learner's weights on their way to its games, to a member, and back from one.

The model is our residual network, or a user's own. The latter plays and is published as ONNX.
"""

from pathlib import Path
from typing import Any

import numpy as np

from c4league.game.rules import Rules
from c4league.league.card import MODULE_WEIGHTS, Member
from c4league.league.checkpoint import graph_policy, read_weights, write_checkpoint
from c4league.nets.designs import Design, GraphDesign, ResidualDesign
from c4league.nets.model_arguments import own_config, rules_in


def design_of(policy: Any) -> Design:
    """A copy that plays as the policy does now."""
    if _is_own(policy):
        return GraphDesign(_rules_of(policy), policy.model.network.graph())
    return ResidualDesign(_rules_of(policy), policy.model.residual_weights())


def write_member(policy: Any, folder: Path) -> None:
    if not _is_own(policy):
        write_checkpoint(policy, folder)
        return
    write_checkpoint(
        graph_policy(_rules_of(policy), policy.model.network.graph()), folder, half=False
    )
    weights = policy.model.network.module.state_dict().items()
    np.savez(folder / MODULE_WEIGHTS, **{name: each.numpy(force=True) for name, each in weights})


def take_weights(policy: Any, member: Member) -> None:
    if not _is_own(policy):
        policy.model.set_residual_weights(read_weights(member))
        return
    import torch

    weights = {name: torch.tensor(each) for name, each in module_weights(member).items()}
    policy.model.network.module.load_state_dict(weights)


def module_weights(member: Member) -> dict[str, np.ndarray]:
    """Empty unless it was trained with --model."""
    if MODULE_WEIGHTS not in member.card.files:
        return {}
    member.verify()
    with np.load(member.folder / MODULE_WEIGHTS) as archive:
        return dict(archive)


def _rules_of(policy: Any) -> Rules:
    return rules_in(own_config(policy.config["model"]))


def _is_own(policy: Any) -> bool:
    return type(policy.model).__name__ == "OwnModel"
