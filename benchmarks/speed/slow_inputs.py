"""A seeded search for text that the readers take more than linear time over.

It repeats short random pieces to two lengths, and compares the two CPU times. A linear reader's
time grows by the ratio of the lengths at most, and a quadratic one's by the square of that.
"""

import contextlib
import functools
import logging
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from c4league.accuracy.labelled import read_labelled
from c4league.errors import LeagueError
from c4league.game.notation import read_position, read_unnamed
from c4league.game.printed import longest_text
from c4league.game.rules import USUAL, Rules

PIECES = (
    *"41 0\n\r\t,;.:-/|[](){}'\"xodb?=#+_²④⚪\u0301\u0316\ufdfa",
    *("", "d1", "a:", "1.", "-1", "4.0", "\\n", "np.int8(", "array(", "dtype=", "?pos=", '{"a":'),
)
KNOWN = (("4", "\n", "3"), ("4", "\t", ""), ("4", "\r", "3"), ("]", " ", "4"), ("", "4", "d"))
GROWTH, TRIALS, RETIMED = 8, 1500, 15

Reader = Callable[[str], object]
Shape = tuple[str, str, str]  # A start, the part that repeats, and an end.


def seconds(read: Reader, shape: Shape, length: int, repeats: int = 1) -> float:
    start, part, end = shape
    text = start + part * ((length - len(start + end)) // len(part)) + end
    times = []
    for _ in range(repeats):
        started = time.process_time()
        with contextlib.suppress(LeagueError):
            read(text)
        times.append(time.process_time() - started)
    return min(times)


def search(read: Reader, length: int, trials: int) -> str:
    generator = random.Random(0)

    def pieces() -> str:
        return "".join(generator.choices(PIECES, k=generator.choice((1, 1, 2, 3))))

    def growth(shape: Shape, repeats: int = 1) -> float:
        long, short = (seconds(read, shape, n, repeats) for n in (length, length // GROWTH))
        return long / short

    shapes = [*KNOWN, *((pieces(), pieces() or " ", pieces()) for _ in range(trials))]
    suspects = sorted(shapes, key=growth)[-RETIMED:]  # One timing is noisy, so time these again.
    worst, shape = max((growth(shape, repeats=5), shape) for shape in suspects)
    return f"{worst:.1f} times as long for {GROWTH} times the text, at {shape!a}"


def main(scratch: Path) -> None:
    def read_file(text: str) -> object:
        (scratch / "set").write_bytes(text.encode())
        return read_labelled(scratch / "set")

    logging.disable()
    readers: dict[str, Callable[[Rules, str], object]] = {
        "moves": read_position,
        "actions": lambda rules, text: read_position(rules, actions=text),
        "board": lambda rules, text: read_position(rules, board=text),
        "a first argument": read_unnamed,
    }
    for rules in (USUAL, Rules(9, 9, 6)):
        for name, read in readers.items():
            found = search(functools.partial(read, rules), longest_text(rules), TRIALS)
            print(f"{name} at {rules}: {found}")
    print(f"a file for accuracy: {search(read_file, 16_000, TRIALS // 3)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
