"""How somebody's network sees a board, part by part. A layout is the text of an encoding."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from c4league.errors import BadRequest, quoted
from c4league.game.bitboard import Floats
from c4league.game.rules import Rules

MOST_PLANES = 32
# A plane is a table. Its rows are for the first player to move, and the second. Its columns are for
# a cell with the first player's disc, with the second's, and with none.
_FIRST, _MOVER = np.array([[1, 0, 0], [1, 0, 0]]), np.array([[1, 0, 0], [0, 1, 0]])
_DISCS, _FIRST_TO_MOVE = np.array([[1, 1, 0], [1, 1, 0]]), np.array([[1, 1, 1], [0, 0, 0]])
_SIDES = {"mover": _MOVER, "opponent": _DISCS - _MOVER, "first": _FIRST, "second": _DISCS - _FIRST}
PLANES = {
    **_SIDES,
    "empty": 1 - _DISCS,
    **{f"signed-{side}": 2 * own - _DISCS for side, own in _SIDES.items()},
    **{f"numbered-{side}": 2 * _DISCS - own for side, own in _SIDES.items()},
    "first-to-move": _FIRST_TO_MOVE,
    "second-to-move": 1 - _FIRST_TO_MOVE,
    "signed-turn": 2 * _FIRST_TO_MOVE - 1,
    "numbered-turn": 2 - _FIRST_TO_MOVE,
    "ones": np.ones((2, 3), int),
    "zeros": np.zeros((2, 3), int),
}
# What makes a value the mover's, with the first player to move and with the second.
VALUE_SIGNS = {"mover": (1, 1), "opponent": (-1, -1), "first": (1, -1), "second": (-1, 1)}
DRAW_PLACES = ("first", "middle", "last")
CHOICES = {
    "channels": ("first", "last"),
    "start": ("top", "bottom"),
    "order": ("rows", "columns"),
    "value": tuple(VALUE_SIGNS),
    "draw": DRAW_PLACES,
    "range": ("-1..1", "0..1"),
}


@dataclass(frozen=True)
class Encoding:
    planes: tuple[str, ...]
    channels: str = "first"  # Where the planes' axis is.
    start: str = "top"  # Which row comes first.
    order: str = "rows"  # Which of the board's axes comes first.
    value: str = "mover"  # Whose it is.
    draw: str = "middle"  # In a head of three outcomes. Of the other two, the win is the earlier.
    range: str = "-1..1"  # Of a value that is one number.

    def __str__(self) -> str:
        parts = {part: getattr(self, part) for part in CHOICES}
        shown = [] if self.name else ["channels", "start", "order"]
        shown += [part for part, value in parts.items() if value != getattr(self.seeing, part)]
        planes = self.name or f"planes={'+'.join(self.planes)}"
        return ",".join([planes, *(f"{part}={parts[part]}" for part in shown)])

    @property
    def seeing(self) -> "Encoding":
        """Without what it says of the value."""
        return Encoding(self.planes, self.channels, self.start, self.order)

    @property
    def name(self) -> str | None:
        """Of the way in which it sees the board, whatever its value."""
        return _NAMES.get((self.planes, self.channels, self.start, self.order))

    @functools.cached_property
    def tables(self) -> Floats:
        """[2, planes, 3]: for each side to move, from OpenSpiel's planes to these."""
        return np.stack([PLANES[name] for name in self.planes], axis=1).astype(np.float32)

    @property
    def outcome_weights(self) -> Floats:
        """[3, 1]: from the probabilities of three outcomes to a value."""
        return np.insert(np.array([[1], [-1]], np.float32), DRAW_PLACES.index(self.draw), 0, axis=0)

    def movers_values(self, head: Floats, turns: np.ndarray | int) -> Floats:
        """From a network's own values [B, 1], or its outcomes' probabilities [B, 3], to [B]."""
        if head.shape[1] == 3:
            head = head @ self.outcome_weights
        elif self.range == "0..1":
            head = 2 * head - 1
        return np.asarray(head[:, 0] * np.take(VALUE_SIGNS[self.value], turns)).clip(-1, 1)

    def cells(self, rules: Rules) -> np.ndarray:
        """In its full shape: each number's place in the planes, as `tables` gives them."""
        places = np.arange(len(self.planes) * rules.cells).reshape(-1, rules.rows, rules.columns)
        places = places[:, ::-1] if self.start == "top" else places
        places = places.swapaxes(1, 2) if self.order == "columns" else places
        return places.transpose(1, 2, 0) if self.channels == "last" else places

    def shapes(self, rules: Rules) -> list[tuple[int, ...]]:
        """Those in which networks take it. All hold the same numbers in the same order."""
        full, planes = self.cells(rules).shape, len(self.planes)
        size = math.prod(full)
        by_plane = (planes, rules.cells) if self.channels == "first" else (rules.cells, planes)
        squeezed = tuple(axis for axis in full if axis > 1)
        return [(size,), squeezed, full, by_plane, (1, size), (size, 1), (1, *full)]

    def encode(self, rules: Rules, observations: Floats) -> Floats:
        """OpenSpiel's [B, 3 * cells] -> [B, planes * cells]."""
        planes = self.tables[turns_in(observations)] @ observations.reshape(-1, 3, rules.cells)
        return np.asarray(planes.reshape(len(planes), -1).take(self.cells(rules).ravel(), axis=1))


def turns_in(observations: Floats) -> np.ndarray:
    """0 where the first player is to move, and 1 where the second is."""
    return np.asarray(observations[:, : observations.shape[1] * 2 // 3].sum(axis=1) % 2, int)


NAMED = {
    "open-spiel": Encoding(("first", "second", "empty"), start="bottom"),
    "open-spiel-old": Encoding(("opponent", "mover", "empty"), start="bottom"),
    "kaggle": Encoding(("numbered-first",)),
    "pettingzoo": Encoding(("mover", "opponent"), channels="last"),
    "signed": Encoding(("signed-mover",)),
}
_NAMES = {(x.planes, x.channels, x.start, x.order): name for name, x in NAMED.items()}


@functools.lru_cache(10_000)
def read_layout(text: str) -> Encoding:
    """A name or `planes=A+B`, and any further parts, as in `signed,start=bottom,value=first`."""
    given: dict[str, str] = {}
    for part in "".join(text.lower().split()).split(","):
        key, _, value = part.partition("=") if "=" in part else ("planes", "", part)
        if key in given or key not in ("planes", *CHOICES):
            fault = "twice" if key in given else f"but its parts are planes, {', '.join(CHOICES)}"
            raise BadRequest(f"the layout gives {quoted(key)} {fault}")
        if key in CHOICES and value not in CHOICES[key]:
            raise BadRequest(
                f"a layout's {key} is {' or '.join(CHOICES[key])}, not {quoted(value)}"
            )
        given[key] = value
    planes = given.pop("planes", "")
    seen = NAMED.get(planes) or Encoding(tuple(planes.split("+")))
    if unknown := [name for name in seen.planes if name not in PLANES]:
        raise BadRequest(
            f"{quoted(unknown[0])} is no layout or plane; give one of {', '.join(NAMED)}, or "
            f"planes=A+B+... from {', '.join(PLANES)}"
        )
    if len(seen.planes) > MOST_PLANES:
        raise BadRequest(f"a layout has at most {MOST_PLANES} planes")
    return replace(seen, **given)  # type: ignore[arg-type]
