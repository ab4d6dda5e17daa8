"""Finding policies' and RLModules' state files in their folders, checkpoints and Tune's folders."""

import re
from collections.abc import Iterator
from pathlib import Path

from c4league.errors import BadRequest, quoted
from c4league.league.card import CARD_FILE

ARGUMENTS_FILE = "class_and_ctor_args.pkl"
MODULE_STATES = ("module_state.msgpack", "module_state.pkl")  # In RLlib's order of preference.
_POLICY_STATES = ("policy_state.pkl", "policy_state.msgpck")  # Likewise.
_MODULES = ("learner_group", "learner", "rl_module")  # Each lies in the one before.
_NUMBERED = re.compile(r"checkpoint_\d+")


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" and not path.is_dir()


def folder_of(path: Path) -> Path:
    """A file stands for the folder that it is in."""
    if not path.exists():
        raise BadRequest(f"{path} doesn't exist")
    return path if path.is_dir() else path.parent


def is_member(folder: Path) -> bool:
    return (folder / CARD_FILE).exists()


def locate_state(path: Path, policy: str | None) -> Path:
    folder = folder_of(path)
    numbered = (each for each in folder.iterdir() if _NUMBERED.fullmatch(each.name))
    latest = max(numbered, key=lambda each: int(each.name.partition("_")[2]), default=folder)
    if not (states := states_in(latest)):
        below = [each for each in checkpoints_in(folder) if states_in(each)]
        if below and all(map(is_member, below)):
            raise BadRequest(f"{path} is a league; give one member's folder, such as {below[0]}")
        if below:
            raise BadRequest(
                f"{path} holds checkpoints further down; add --all to bring in each of them, or "
                f"give one, such as {below[-1]}"
            )
        raise no_checkpoint_in(path)
    if policy is None and len(states) > 1:
        raise BadRequest(
            f"{path} holds several policies: {', '.join(states)}; choose with --policy, or "
            "add --all"
        )
    if policy is not None and policy not in states:
        raise BadRequest(f"{path} has no policy {quoted(policy)}; it has: {', '.join(states)}")
    return states[policy] if policy else next(iter(states.values()))


def no_checkpoint_in(path: Path) -> BadRequest:
    return BadRequest(
        f"{path} holds no RLlib policy or RLModule; give the folder of one, an algorithm "
        "checkpoint, a Tune trial's folder, a member's, or a file whose name ends in .onnx"
    )


def checkpoints_in(folder: Path, depth: int = 3) -> Iterator[Path]:
    """Under any name. One that Tune numbered counts even if it has lost its policies."""
    if _NUMBERED.fullmatch(folder.name) or states_in(folder):
        yield folder
    elif depth:
        for each in sorted(folder.glob("[!.]*/")):
            yield from checkpoints_in(each, depth - 1)


def states_in(folder: Path) -> dict[str, Path]:
    """Each policy's name, with its state file."""
    policies = _states([folder, *sorted(folder.glob("policies/*"))], _POLICY_STATES)
    return policies or _module_states(folder)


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
