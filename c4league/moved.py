"""The old paths of modules whose classes stored runs pickle."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _MovedModules:
    """A finder and a loader, so that nothing is imported until its old path is asked for."""

    def __init__(self, moves: dict[str, str]) -> None:
        self._moves = moves

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._moves else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._moves[module.__name__])


def keep_importable(package: str, /, **moves: str) -> None:
    """Each keyword is a module's old name in the package, with its new one."""
    paths = {f"{package}.{old}": f"{package}.{new}" for old, new in moves.items()}
    sys.meta_path.append(_MovedModules(paths))
