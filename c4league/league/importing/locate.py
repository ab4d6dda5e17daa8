"""Finding one policy's state file in a policy folder, an algorithm checkpoint or a Tune trial."""

import re
from pathlib import Path

from c4league.errors import BadRequest, quoted

_STATE_FILES = ("policy_state.pkl", "policy_state.msgpck")  # In RLlib's order of preference.
_MODULE_MARKS = ("learner_group", "learner", "module_state.*", "class_and_ctor_args.pkl")


def locate_state(path: Path, policy: str | None) -> Path:
    if not path.exists():
        raise BadRequest(f"{path} doesn't exist")
    folder = path if path.is_dir() else path.parent
    numbered = (each for each in folder.iterdir() if re.fullmatch(r"checkpoint_\d+", each.name))
    folder = max(numbered, key=lambda each: int(each.name.partition("_")[2]), default=folder)
    if any(any(folder.glob(mark)) for mark in _MODULE_MARKS):
        raise BadRequest(
            f"{path} is an RLModule checkpoint, from RLlib's new API stack; "
            "only a Policy checkpoint can be imported"
        )

    states = {
        each.name: state
        for each in [folder, *sorted(folder.glob("policies/*"))]
        for state in [each / name for name in _STATE_FILES if (each / name).is_file()][:1]
    }
    if not states:
        raise BadRequest(
            f"{path} holds no RLlib policy; give a policy folder, an algorithm checkpoint "
            "or a Tune trial's folder"
        )
    if policy is None and len(states) > 1:
        raise BadRequest(
            f"{path} holds several policies: {', '.join(states)}; choose with --policy"
        )
    if policy is not None and policy not in states:
        raise BadRequest(f"{path} has no policy {quoted(policy)}; it has: {', '.join(states)}")
    return states[policy] if policy else next(iter(states.values()))
