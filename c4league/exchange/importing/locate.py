"""Finding one policy's or RLModule's state file in its folder, a checkpoint or a Tune trial."""

import re
from pathlib import Path

from c4league.errors import BadRequest, quoted

ARGUMENTS_FILE = "class_and_ctor_args.pkl"
MODULE_STATES = ("module_state.msgpack", "module_state.pkl")  # In RLlib's order of preference.
_POLICY_STATES = ("policy_state.pkl", "policy_state.msgpck")  # Likewise.
_MODULES = ("learner_group", "learner", "rl_module")  # Each lies in the one before.


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" and not path.is_dir()


def locate_state(path: Path, policy: str | None) -> Path:
    if not path.exists():
        raise BadRequest(f"{path} doesn't exist")
    folder = path if path.is_dir() else path.parent
    numbered = (each for each in folder.iterdir() if re.fullmatch(r"checkpoint_\d+", each.name))
    folder = max(numbered, key=lambda each: int(each.name.partition("_")[2]), default=folder)
    states = _states([folder, *sorted(folder.glob("policies/*"))], _POLICY_STATES)
    states = states or _module_states(folder)
    if not states:
        raise BadRequest(
            f"{path} holds no RLlib policy or RLModule; give the folder of one, an algorithm "
            "checkpoint, a Tune trial's folder, or a file whose name ends in .onnx"
        )
    if policy is None and len(states) > 1:
        raise BadRequest(
            f"{path} holds several policies: {', '.join(states)}; choose with --policy"
        )
    if policy is not None and policy not in states:
        raise BadRequest(f"{path} has no policy {quoted(policy)}; it has: {', '.join(states)}")
    return states[policy] if policy else next(iter(states.values()))


def _module_states(folder: Path) -> dict[str, Path]:
    """A folder of several modules has a state of its own, which holds no weights."""
    for name in _MODULES:
        folder = folder / name if (folder / name).is_dir() else folder
    return _states(sorted(folder.glob("*/")), MODULE_STATES) or _states([folder], MODULE_STATES)


def _states(folders: list[Path], names: tuple[str, ...]) -> dict[str, Path]:
    return {
        each.name: state
        for each in folders
        for state in [each / name for name in names if (each / name).is_file()][:1]
    }
