"""The program that runs a bot's file, in the process that `BotProcess` starts for it.

It imports nothing of this package, so it starts quickly. Each request and each reply is a JSON
object. A reply has an `action`, or an `error` with its `traceback`, or neither after a load.
Both have `sources`: the texts of files, by path, that the other side hasn't seen.
"""

import contextlib
import inspect
import io
import json
import linecache
import operator
import random
import sys
import sysconfig
import traceback
from collections.abc import Callable
from importlib import machinery
from importlib.util import decode_source
from multiprocessing.connection import Connection
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

LONGEST_ERROR, LONGEST_TRACEBACK = 300, 4000


class Fields(dict[str, Any]):
    """Read as keys or as attributes, as Kaggle's observation and configuration are."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.__dict__ = self

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (dict(self),)  # A copy's keys and attributes must be one thing too.


class NoBot(Exception):
    """The file ran, but has nothing to call."""


def arguments_taken(function: Callable[..., Any], counts: tuple[int, ...]) -> int | None:
    """The first of these numbers of arguments that it can be called with."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Compiled code may not say.
        return counts[0]
    for count in counts:
        with contextlib.suppress(TypeError):
            signature.bind(*range(count))
            return count
    return None


def whole_number(answer: Any) -> int | str:
    """Python's integers, numpy's and torch's, and whole floats. Anything else becomes text."""
    if isinstance(answer, float | np.floating) and answer.is_integer():
        answer = int(answer)
    with contextlib.suppress(TypeError):
        if not isinstance(answer, bool) and abs(number := operator.index(answer)) < 10**9:
            return number
    return repr(answer)[:40]


def described(error: BaseException, path: str | None = None) -> dict[str, str]:
    """In one line, which gives the place in the file at `path`; and in full."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    lines = [frame.lineno for frame in report.stack if frame.filename == path]
    summary = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":")[:LONGEST_ERROR]
    return {
        "error": summary + (f" (line {lines[-1]})" if lines else ""),
        "traceback": "".join(report.format()).rstrip()[-LONGEST_TRACEBACK:],
    }


class Sources:
    """The bot's file and its own modules, as they first were, so that an edit changes no match."""

    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        self._fresh: dict[str, str] = {}

    def code(self, path: str) -> CodeType:
        if path not in self.known:
            self.known[path] = self._fresh[path] = decode_source(Path(path).read_bytes())
        text = self.known[path]
        # Tracebacks then quote the text that ran, and not the file as it is now.
        linecache.cache[path] = (len(text), None, io.StringIO(text).readlines(), path)
        return compile(text, path, "exec", dont_inherit=True)

    def take_fresh(self) -> dict[str, str]:
        fresh, self._fresh = self._fresh, {}
        return fresh

    def finder(self, entry: str) -> machinery.FileFinder:
        """For `sys.path_hooks`. It leaves installed packages to Python."""
        folder, code = Path(entry), self.code
        installed = {"site-packages", "dist-packages"} & set(folder.parts)
        if installed or folder.is_relative_to(sysconfig.get_path("stdlib")) or not folder.is_dir():
            raise ImportError

        class Loader(machinery.SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                return code(self.path)

        return machinery.FileFinder(
            entry,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (Loader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )


class Host:
    """Kaggle runs the file afresh for each game, so each game here has its own copy of it."""

    def __init__(self, path: str, name: str, sources: Sources) -> None:
        self._path, self._name, self._sources = path, name, sources
        self._code: CodeType | None = None
        self._copies: dict[int, tuple[dict[str, Any], Callable[..., Any], int]] = {}

    def load(self, copy: int) -> dict[str, Any]:
        self._code = self._code or self._sources.code(self._path)
        if copy in self._copies:  # The collector would be slow to free a large model.
            self._copies.pop(copy)[0].clear()
        names: dict[str, Any] = {"__file__": self._path}
        exec(self._code, names)
        self._copies[copy] = (names, *self._bot_in(names))
        return {}

    def move(self, copy: int, observation: Any, configuration: Any) -> dict[str, Any]:
        _, bot, count = self._copies[copy]
        return {"action": whole_number(bot(*(Fields(observation), Fields(configuration))[:count]))}

    def _bot_in(self, names: dict[str, Any]) -> tuple[Callable[..., Any], int]:
        callables = [name for name, value in names.items() if callable(value)]
        if not callables:
            raise NoBot("it defines no function, such as agent(observation, configuration)")
        name = self._name or callables[-1]
        if name not in callables:
            raise NoBot(f"it has no function {name}, but has {', '.join(callables[-8:])}")
        if (count := arguments_taken(names[name], (2, 1, 0))) is None:
            which = name if self._name else f"its last callable, {name},"
            raise NoBot(
                f"{which} doesn't take (observation, configuration); name the bot as "
                "FILE.py:FUNCTION"
            )
        return names[name], count


def main(descriptor: str, path: str, name: str) -> None:
    connection, sources = Connection(int(descriptor)), Sources()
    host = Host(path, name, sources)
    sys.path_hooks.insert(0, sources.finder)
    sys.path_importer_cache.clear()
    sys.argv = [path]
    sys.path.append(str(Path(path).parent))
    while True:
        try:
            request = json.loads(connection.recv_bytes())
        except (EOFError, OSError):
            return
        sources.known |= request.pop("sources", {})
        random.seed(seed := request.pop("seed"))
        np.random.seed(seed % 2**32)
        try:
            reply = getattr(host, request.pop("do"))(**request)
        except NoBot as error:
            reply = {"error": str(error), "traceback": ""}
        except BaseException as error:  # sys.exit() too.
            reply = described(error, path)
        connection.send_bytes(json.dumps(reply | {"sources": sources.take_fresh()}).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
