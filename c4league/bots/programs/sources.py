"""A bot's file and its own modules: read once, and run afresh for each game."""

import io
import itertools
import linecache
import sys
import sysconfig
from collections.abc import Callable
from importlib import machinery
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType

KAGGLES_FOLDER = "/kaggle_simulations/agent"


class Sources:
    """The texts stay as they first were, so that an edit changes no match."""

    def __init__(self, known: dict[str, str], prepare: Callable[[str], str]) -> None:
        """`prepare` gets each text before it is compiled."""
        self.known, self.fresh = known, dict[str, str]()
        self._prepare, self._codes = prepare, dict[str, CodeType]()
        self._python_path = {Path(entry) for entry in sys.path}
        self._own, self._compiled = set[str](), set[str]()
        sys.path_hooks.insert(0, self._finder)
        sys.path_importer_cache.clear()

    def code(self, path: str) -> CodeType:
        if path not in self.known:
            self.known[path] = self.fresh[path] = decode_source(Path(path).read_bytes())
        if path not in self._codes:
            text = self._prepare(self.known[path])
            # Tracebacks then quote the text that ran, and not the file as it is now.
            linecache.cache[path] = (len(text), None, io.StringIO(text).readlines(), path)
            self._codes[path] = compile(text, path, "exec", dont_inherit=True)
        return self._codes[path]

    def take_own_modules(self) -> dict[str, ModuleType]:
        """Out of `sys.modules`. A package with compiled parts can't be imported twice, so stays."""
        return {
            name: sys.modules.pop(name)
            for name in sorted(self._own)
            if name in sys.modules and name.partition(".")[0] not in self._compiled
        }

    def _imported(self, name: str, path: str) -> CodeType:
        file = Path(path)
        if file.parents[name.count(".") + (file.stem == "__init__")] not in self._python_path:
            self._own.update(itertools.accumulate(name.split("."), "{}.{}".format))
        return self.code(path)

    def _finder(self, entry: str) -> machinery.FileFinder:
        """It leaves installed packages to Python."""
        folder, imported, compiled = Path(entry), self._imported, self._compiled
        installed = {"site-packages", "dist-packages"} & set(folder.parts)
        if installed or folder.is_relative_to(sysconfig.get_path("stdlib")) or not folder.is_dir():
            raise ImportError

        class Loader(machinery.SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                return imported(fullname, self.path)

        class ExtensionLoader(machinery.ExtensionFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                compiled.add(self.name.partition(".")[0])
                super().exec_module(module)

        return machinery.FileFinder(
            entry,
            (ExtensionLoader, machinery.EXTENSION_SUFFIXES),
            (Loader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )


class LateImports:
    """For `sys.meta_path`. Kaggle takes the bot's folder off the path once the file has run."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.folders, self._warn = list[str](), warn

    def find_spec(self, name: str, path: object, _: object = None) -> machinery.ModuleSpec | None:
        spec = None if path else machinery.PathFinder.find_spec(name, self.folders)
        if spec:
            self._warn(f"it imports its sibling {name} late, in a move; import it at the top")
        return spec
