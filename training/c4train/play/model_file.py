"""The file that `--model` names. Its text travels with the run, so workers need no copy of it."""

import ast
import hashlib
import inspect
import re
import sys
import traceback
import types
from dataclasses import asdict, dataclass
from importlib.util import decode_source
from pathlib import Path
from typing import Any, Self

from c4league.errors import BadRequest, quoted
from c4league.game.rules import Rules
from c4league.league.card import summary_of
from c4league.runtime.files import absolute

COPY = "model.py"  # In the run's folder. It is UTF-8, whatever the original was.
_CODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")  # As in PEP 263.


@dataclass(frozen=True)
class ModelFile:
    source: str
    name: str  # Of the class.
    any_batch: bool = True  # False if its ONNX graph is right only for one position at a time.

    @classmethod
    def read(cls, text: str, instead: Path | None = None) -> Self:
        """From FILE.py:CLASS; `instead` is a copy of that file."""
        file, _, name = (part.strip() for part in text.rpartition(":"))
        if not file or not name.isidentifier():
            raise BadRequest(f"--model takes FILE.py:CLASS, such as net.py:Net, not {quoted(text)}")
        path = instead or absolute(file)
        if not path.is_file():
            raise BadRequest(f"--model: there is no file {path}")
        try:
            if instead:
                return cls(instead.read_text(encoding="utf-8"), name)
            found = cls(_CODING.sub(r"\1utf-8", decode_source(path.read_bytes())), name)
            found._require_alone(path.parent)
        except (SyntaxError, ValueError, LookupError) as error:
            raise failure("the file is not Python", error) from error
        return found

    def build(self, rules: Rules) -> Any:
        """A new module, given each field of the rules that it names.

        This runs the file, once in each process.
        """
        key = f"c4league_model_{hashlib.sha256(self.source.encode()).hexdigest()[:16]}"
        if key not in sys.modules:
            module = sys.modules[key] = types.ModuleType(key)  # Dataclasses look it up.
            module.__file__ = COPY
            try:
                exec(compile(self.source, COPY, "exec"), vars(module))
            except BaseException:
                del sys.modules[key]
                raise
        if not callable(kind := getattr(sys.modules[key], self.name, None)):
            names = vars(sys.modules[key])
            own = ", ".join(n for n, each in names.items() if getattr(each, "__module__", 0) == key)
            raise BadRequest(f"--model: the file has no {self.name}; it has: {own or '-'}")
        named = inspect.signature(kind).parameters
        return kind(**{name: size for name, size in asdict(rules).items() if name in named})

    def _require_alone(self, folder: Path) -> None:
        nodes = list(ast.walk(ast.parse(self.source)))
        names = [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom)]
        names += [each.name for n in nodes if isinstance(n, ast.Import) for each in n.names]
        for name in names:
            if (folder / f"{name.replace('.', '/')}.py").is_file() and not name.startswith("c4"):
                raise BadRequest(
                    f"--model: the file imports {name} from beside it, but the run keeps only the "
                    "one file; move that code into it"
                )


def failure(what: str, error: BaseException) -> BadRequest:
    """With the last line of the user's file that the error passed through."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == COPY]
    where = f" at line {lines[-1]}" if lines else ""
    return BadRequest(f"--model: {what}{where} ({summary_of(error)})")
