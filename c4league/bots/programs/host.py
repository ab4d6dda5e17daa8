"""The program that runs a bot's file, in the process that `BotProcess` starts for it.

Each request and each reply is a line of JSON. A request's `do` names a method of `Host`. A reply
has that method's result, or an `error` with its `traceback`. It may also have `warnings`, and
`sources`: the texts of files, by path, that the other side hasn't seen.
"""

import ast
import contextlib
import json
import os
import random
import resource
import signal
import socket
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from . import confined
from .calling import Bot, Fields, NoBot, described
from .sources import KAGGLES_FOLDER, LateImports, Sources
from .state import settled_checksum

Reply = dict[str, Any]


class Copy:
    """Kaggle runs the file afresh for each game, so each game here has its own copy of it."""

    bot: Bot

    def __init__(self, path: str, python_path: list[str], configuration: dict[str, Any]) -> None:
        self.names: dict[str, Any] = {"__file__": path}
        self.modules: dict[str, ModuleType] = {}  # Its own, while another copy has its turn.
        self.python_path, self.taken_off = python_path, list[str]()
        self.configuration = configuration


class Host:
    def __init__(
        self,
        path: str,
        function: str | None,
        sources: dict[str, str],
        is_mounted: bool,
        confinement: dict[str, Any] | None,
    ) -> None:
        self.path, self._function, self._is_mounted = path, function, is_mounted
        self._home = str(Path(path).parent)
        self._is_confined = confinement is not None
        if confinement is not None:
            confined.confine(**confinement)
        self._warnings: list[str] = []
        self._sources, self._seed = Sources(sources, self._prepared), 0
        self._late = LateImports(self._warnings.append)
        self._copies: dict[int, Copy] = {}
        self._current: Copy | None = None
        self._python_path, self._folder = list(sys.path), Path.cwd()
        sys.meta_path.append(self._late)
        sys.argv = [path]

    def reply_to(self, request: dict[str, Any]) -> Reply:
        try:
            reply: Reply = getattr(self, request.pop("do"))(**request)
        except NoBot as error:
            reply = {"error": str(error), "traceback": ""}
        except BaseException as error:  # sys.exit() too.
            reply = described(error, self.path)
        if self._warnings:
            reply["warnings"] = list(dict.fromkeys(self._warnings))[:10]
            self._warnings.clear()
        if self._sources.fresh and not self._is_confined:
            reply["sources"], self._sources.fresh = self._sources.fresh, {}
        return reply

    def read(self) -> Reply:
        self._sources.code(self.path)
        text = self._sources.known[self.path]
        if "__file__" in text and _needs_its_path(ast.parse(text)):
            self._warnings.append(f"it uses __file__; its files are in {KAGGLES_FOLDER}/")
        with contextlib.suppress(OSError):
            if not _is_plain_utf8(Path(self.path)):
                self._warnings.append("save it as UTF-8, with no byte-order mark")
        return {}

    def clear(self) -> Reply:
        """End every game. If one left a thread or a process running, so must this process."""
        for copy in list(self._copies):
            self._drop(copy)
        if threading.active_count() > 1 or _has_children():
            return {"is_spent": True}
        os.chdir(self._folder)
        signal.alarm(0)
        return {"is_spent": self._is_confined and not confined.tidied()}

    def load(self, copy: int, seed: int, configuration: dict[str, Any], cores: list[int]) -> Reply:
        """`cores` are those of the thread that asks, which may be another than the last game's."""
        if cores:
            os.sched_setaffinity(0, cores)
        self._drop(copy)
        new = self._copies[copy] = Copy(self.path, [*self._python_path, self._home], configuration)
        self._turn_to(new, seed)
        exec(self._sources.code(self.path), new.names)
        new.taken_off += [sys.path.pop(), self._home]
        new.bot = Bot(new.names, self._function, self._warnings.append)
        return {
            "called": new.bot.name[:100],
            "has_agent": new.bot.has_agent,
            "peak_kilobytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        }

    def move(self, copy: int, seed: int, observation: dict[str, Any]) -> Reply:
        self._turn_to(playing := self._copies[copy], seed)
        return {"action": playing.bot(Fields(observation), Fields(playing.configuration))}

    def state(self) -> Reply:
        """Of the copy that moved last."""
        if (copy := self._current) is None:
            return {}
        sys.modules.update(modules := self._sources.take_own_modules())
        return {"state": settled_checksum(copy.names, modules)}

    def _turn_to(self, copy: Copy, seed: int) -> None:
        if copy is not self._current:
            if self._current:
                self._current.modules = self._sources.take_own_modules()
                self._current.python_path = list(sys.path)
            sys.modules.update(copy.modules)
            sys.path[:], self._late.folders, self._current = copy.python_path, copy.taken_off, copy
        random.seed(seed)
        self._seed = seed
        self._seed_numpy()

    def _seed_numpy(self) -> None:
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(self._seed % 2**32)

    def _drop(self, number: int) -> None:
        if copy := self._copies.pop(number, None):
            if copy is self._current:
                copy.modules, self._current = self._sources.take_own_modules(), None
            # The collector would be slow to free a large model.
            for names in (copy.names, *map(vars, copy.modules.values())):
                names.clear()

    def _prepared(self, text: str) -> str:
        # Importing numpy takes longer than many games, so only a bot that names it pays for that.
        if "numpy" in text and "numpy.random" not in sys.modules:
            __import__("numpy.random")
            self._seed_numpy()
        return text if self._is_mounted else text.replace(KAGGLES_FOLDER, self._home)


def _needs_its_path(node: ast.AST) -> bool:
    """A bot that asks whether there is a `__file__` can do without."""
    if isinstance(node, ast.Try) and node.handlers:
        return False
    if isinstance(node, ast.If | ast.IfExp) and "'__" in ast.unparse(node.test):
        return False
    is_used = isinstance(node, ast.Name) and node.id == "__file__" and type(node.ctx) is ast.Load
    return is_used or any(map(_needs_its_path, ast.iter_child_nodes(node)))


def _is_plain_utf8(path: Path) -> bool:
    try:
        return not path.read_text("utf-8").startswith("\ufeff")
    except UnicodeError:
        return False


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def main(descriptor: str) -> None:
    connection = socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    with contextlib.suppress(ConnectionError), connection.makefile("rb") as requests:
        host = Host(**json.loads(requests.readline()))
        connection.sendall(b"{}\n")
        for line in requests:
            connection.sendall(json.dumps(host.reply_to(json.loads(line))).encode() + b"\n")
