"""Keeping a release's modules and names working after they have moved."""

import importlib
import pkgutil
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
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


class _MovedNames:
    """A finder that gives modules their old names as they load. It imports each on first use."""

    def __init__(self, moves: dict[str, dict[str, str]]) -> None:
        self._moves = moves

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._moves or not (spec := PathFinder.find_spec(name, path)):
            return None
        spec.loader = _LoaderWithOldNames(name, str(spec.origin), self._moves[name])
        return spec


class _LoaderWithOldNames(SourceFileLoader):
    def __init__(self, name: str, path: str, places: dict[str, str]) -> None:
        super().__init__(name, path)
        self._places = places

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = self._old_name
        super().exec_module(module)

    def _old_name(self, name: str) -> Any:
        if name not in self._places:
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
        return pkgutil.resolve_name(self._places[name])


def keep_importable(package: str, /, **moves: str) -> None:
    """Each keyword is a module's old name in the package, with its new one."""
    paths = {f"{package}.{old}": f"{package}.{new}" for old, new in moves.items()}
    sys.meta_path.append(_MovedModules(paths))


def keep_names(moves: dict[str, str]) -> None:
    """From `module:name`, with today's path of the module that had it, to where it is now."""
    by_module: dict[str, dict[str, str]] = {}
    for old, new in moves.items():
        module, _, name = old.partition(":")
        by_module.setdefault(module, {})[name] = new
    sys.meta_path.insert(0, _MovedNames(by_module))
