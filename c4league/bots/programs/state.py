"""A checksum of all that a bot's code can remember, to tell whether two copies of it are alike."""

import contextlib
import gc
import itertools
import random
import time
import zlib
from collections import deque
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

MOST_OBJECTS = 50_000
MOST_ITEMS = 2000  # Of one container, so that a large table hides nothing behind it.
MOST_BYTES = 2**20
NEAR_SECONDS = 100  # A float so near to a clock's reading is a start or a deadline.


def settled_checksum(names: dict[str, Any], modules: dict[str, ModuleType]) -> int:
    """Luck and time are no memory: generators are seeded afresh, and clocks' readings left out."""
    roots = [names, *map(vars, modules.values())]
    own, owners = set(map(id, roots)), {"builtins", names.get("__name__"), *modules}
    clocks = time.time(), time.monotonic()
    waiting = deque(value for root in roots for name, value in root.items() if name[:2] != "__")
    seen, total = dict[int, Any](), 0
    for _ in range(MOST_OBJECTS):
        if not waiting:
            break
        value = waiting.popleft()
        data = b"."
        parts: Iterable[Any] = ()
        if isinstance(value, float) and any(abs(value - now) < NEAR_SECONDS for now in clocks):
            pass
        elif isinstance(value, int):
            data = hex(value).encode()
        elif isinstance(value, float | str | None):
            data = ascii(value).encode()
        elif type(value) is random.Random or type(value).__name__ == "RandomState":
            value.seed(0)
        elif hasattr(type(value), "bit_generator"):  # numpy's `Generator`.
            value.bit_generator.state = type(value.bit_generator)(0).state
        elif id(value) not in seen and id(value) not in own and not _is_left_out(value, owners):
            seen[id(value)] = value
            data, parts = _contents(value)
        total = zlib.crc32(data, total)
        waiting.extend(itertools.islice(parts, MOST_ITEMS))
    return total


def _is_left_out(value: Any, owners: set[Any]) -> bool:
    if isinstance(value, type):
        return value.__module__ not in owners
    library = str(type(value).__module__).startswith(("numpy.random", "logging", "numba"))
    return library or isinstance(value, ModuleType | CodeType | random.Random)


def _contents(value: Any) -> tuple[bytes, Iterable[Any]]:
    if isinstance(value, FunctionType):
        return b"f", (value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value))
    if isinstance(value, type):
        return b"t", [each for name, each in vars(value).items() if name[:2] != "__"]
    if isinstance(value, dict):
        return b"%d" % len(value), itertools.chain.from_iterable(value.items())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return b"%d" % len(value), value
    if isinstance(value, itertools.count):
        return repr(value).encode(), ()
    with contextlib.suppress(TypeError, ValueError, BufferError), memoryview(value) as view:
        if view.nbytes > MOST_BYTES:
            return view[: MOST_BYTES * len(view) // view.nbytes + 1].tobytes(), ()
        return view.tobytes(), ()
    getattr(value, "__dict__", None)  # Or its attributes come with their names only sometimes.
    return b"o", gc.get_referents(value)
