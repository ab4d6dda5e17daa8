"""Short names for source code, which change when what it does may have changed."""

import ast
import contextlib
import functools
import hashlib
from collections.abc import Iterable, Iterator
from importlib import import_module, metadata
from pathlib import Path

_LIBRARIES = ("numba", "numpy", "onnxruntime", "ray", "torch")
# Files and folders, at any depth, that have no part in a league run or in a measure.
# Anything new counts until it is listed.
_IDLE = {
    "c4league": {"cli.py", "coach", "commands", "envs", "exporting", "library.py", "schemas.py"}
    | {"people.py", "reports"},
    "c4train": {"central_critic", "experiment", "restored", "shared_weights"},
}


def training_code() -> str:
    """As it is on disk now, which is what a trial's new process imports."""
    return _of_files([*_files_of("c4league"), *_files_of("c4train")])


def measuring_code() -> str:
    return _of_files([*_files_of("c4league"), Path(__file__).with_name("measuring.py")])


@functools.cache
def of_source(source: str | bytes) -> str:
    """Comments and layout don't count."""
    with contextlib.suppress(SyntaxError, ValueError):
        source = ast.unparse(ast.parse(source))
    return of_text(ascii(source))


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _files_of(package: str) -> Iterator[Path]:
    root = Path(str(import_module(package).__file__)).parent
    for path in sorted(root.rglob("[!.]*.py")):
        if _IDLE[package].isdisjoint(path.relative_to(root).parts):
            yield path


def _of_files(files: Iterable[Path]) -> str:
    parts = [*map(metadata.version, _LIBRARIES), *(of_source(each.read_bytes()) for each in files)]
    return of_text(" ".join(parts))
