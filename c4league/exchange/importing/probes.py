"""Somebody's network by itself, to be fed the board in each way that people commonly use."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from c4league.errors import AgentFailed
from c4league.exchange.importing.shapes import Shape, takes_planes
from c4league.exchange.importing.tactics import likeliest_layout, shortlist
from c4league.game import bitboard
from c4league.game.bitboard import Boards, Floats
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import Network
from c4league.nets.encodings import (
    CHOICES,
    DRAW_PLACES,
    NAMED,
    PLANES,
    VALUE_SIGNS,
    Encoding,
    read_layout,
)
from c4league.nets.graph_wrapping import Feed, feed_for

_PAIRS = [("mover", "opponent"), ("first", "second"), ("opponent", "mover"), ("second", "first")]
_TURNS = ("first-to-move", "second-to-move", "signed-turn", "numbered-turn")
_FILLERS = ("zeros", "empty", *_TURNS, "ones")
MOST_TRIED = 4  # Planes.
DECIDED = 50  # Positions that are won, and as many that are lost, for each side to move.
# A value is somebody's if it puts a win above a loss this often. A coin would do it 50% +- 6%.
IN_ORDER = 0.7
NO_DRAW = 0.2  # A rise in an outcome's probability, once a game is decided, that no draw shows.
TELLING_GAP = 0.2  # Between the mean values of won and lost positions, of a possible 2.


@dataclass(frozen=True)
class Probe:
    """`answer` takes [B, *shape]. It gives logits, and values [B, 0 or 1] or outcomes [B, 3]."""

    rules: Rules
    shape: tuple[int, ...]
    answer: Callable[[Floats], tuple[Floats, Floats]]
    holds: Callable[[Encoding], bool] = lambda _: True  # Its input's type may not.

    def networks(self) -> dict[str, Network]:
        """Its policy in each usual layout that fits, the likeliest first."""
        return self._in_each(usual_feeds(self.rules, (None, *self.shape)))

    def candidates(self) -> dict[str, Network]:
        """Four planes have too many arrangements, so the usual ones first show where discs go."""
        networks = self.networks()
        if all(len(read_layout(x).planes) < MOST_TRIED for x in networks):
            return networks
        solved = shortlist(self.rules, networks)
        return {x: networks[x] for x in solved} | self._refilled(
            max(solved, key=solved.__getitem__)
        )

    def with_its_value(self, layout: str) -> str:
        """A weak policy plays alike with the sides swapped, but then its value comes out odd."""
        if (read := self.value_read(layout)) == layout or _is_usual(read_layout(read)):
            return read
        networks, found = self.networks() | self._refilled(layout), _sideless(read_layout(layout))
        swaps = {x: self.value_read(x) for x in networks if _sideless(read_layout(x)) == found}
        usual_first = sorted(swaps, key=lambda x: not _is_usual(read_layout(swaps[x])))
        if not any(_is_usual(read_layout(each)) for each in swaps.values()):
            return read
        return swaps[likeliest_layout(self.rules, {x: networks[x] for x in usual_first})]

    def value_read(self, layout: str) -> str:
        """The layout, changed if its values in won and lost games clearly show another reading."""
        if not (heads := self._values(layout)):
            return layout
        encoding, (early, *decided) = read_layout(layout), heads
        if early.shape[1] == 3:
            rises = np.max([each.mean(axis=0) for each in decided], axis=0) - early.mean(axis=0)
            if rises[DRAW_PLACES.index(encoding.draw)] > rises.min() + NO_DRAW:
                encoding = replace(encoding, draw=DRAW_PLACES[rises.argmin()])
            decided = [each @ encoding.outcome_weights for each in decided]
        elif (every := np.concatenate(heads)).min() < -TELLING_GAP:
            encoding = replace(encoding, range="-1..1")
        elif every.min() >= 0 and every.max() <= 1 and _centred_on_half(early, decided):
            encoding = replace(encoding, range="0..1")
        pairs = zip(decided[::2], decided[1::2], strict=True)
        leads = np.array([np.sign(won - lost.T).mean() for won, lost in pairs])
        for side, signs in VALUE_SIGNS.items():
            if ((1 + leads * signs) / 2 > IN_ORDER).all():
                return str(replace(encoding, value=side))
        return layout

    def value_gap(self, layout: str) -> float:
        """How far it puts won above lost, on the worse side's turn. NaN without a value."""
        if not (heads := self._values(layout)):
            return np.nan
        read = read_layout(layout).movers_values
        means = np.array([read(head, n // 2).mean() for n, head in enumerate(heads[1:])])
        return float((means[::2] - means[1::2]).min())

    def _values(self, layout: str) -> list[Floats]:
        """For each group of `_decided`, if it has any."""
        feed = feed_for(self.rules, layout, (None, *self.shape))
        assert feed
        try:
            heads = [self.answer(feed.inputs(x))[1] for x in _decided(self.rules)]
        except AgentFailed:
            return []
        return heads if heads[0].shape[1] else []

    def _refilled(self, layout: str) -> dict[str, Network]:
        """With the discs in the same two planes of four, and anything usual in the others."""
        encoding = read_layout(layout)
        discs = [n for n, name in enumerate(encoding.planes) if name not in _FILLERS]
        if (len(encoding.planes), len(discs)) != (MOST_TRIED, 2):
            return {}
        feeds = []
        for one, other, pair in itertools.product(_FILLERS, _FILLERS, _PAIRS):
            sides, rest = iter(pair), iter((one, other))
            planes = tuple(next(sides if n in discs else rest) for n in range(MOST_TRIED))
            refilled = replace(encoding.seeing, planes=planes)
            feeds.append(feed_for(self.rules, str(refilled), (None, *self.shape)))
        return self._in_each(filter(None, feeds))

    def _in_each(self, feeds: Iterable[Feed]) -> dict[str, Network]:
        return {x.layout: functools.partial(self._play, x) for x in feeds if self.holds(x.encoding)}

    def _play(self, feed: Feed, boards: Boards, /) -> tuple[Floats, Floats]:
        logits, values = self.answer(feed.inputs(boards))
        logits = np.nan_to_num(logits, nan=-1e30, neginf=-1e30)
        return np.where(bitboard.legal_mask(self.rules, boards), logits, -np.inf), values


def _centred_on_half(early: Floats, decided: list[Floats]) -> bool:
    """One that has only met weak opponents is never negative either, but expects to win."""
    means = np.sort(np.reshape([each.mean() for each in decided], (2, 2)))  # For each turn.
    return bool(0.2 < early.mean() < 0.8 and means[:, 0].max() < 0.4 and means[:, 1].min() > 0.6)


def _is_usual(encoding: Encoding) -> bool:
    """The value is the mover's, or the first player's where the marks are the players' own."""
    by_turn = re.search("mover|opponent", " ".join(encoding.planes))
    return encoding.value == "mover" or (encoding.value == "first" and not by_turn)


def _sideless(encoding: Encoding) -> tuple[object, ...]:
    planes = [re.sub(f"({'|'.join(VALUE_SIGNS)})$", "", name) for name in encoding.planes]
    return planes, encoding.start, encoding.order


@functools.cache
def usual_feeds(rules: Rules, shape: Shape) -> list[Feed]:
    """Each different way of filling an input of this shape; the named layouts first."""
    feeds: dict[object, Feed] = {}
    for layout in (*NAMED, *map(str, _usual_encodings(rules, shape))):
        if feed := feed_for(rules, layout, shape):
            cells = feed.encoding.cells(rules).ravel()[feed.places]
            feeds.setdefault((feed.encoding.planes, cells.shape, cells.tobytes()), feed)
    return list(feeds.values())


def _usual_encodings(rules: Rules, shape: Shape) -> Iterator[Encoding]:
    fitting = [n for n in range(1, MOST_TRIED + 1) if takes_planes(rules, n, shape)]
    for planes in (each for each in _usual_planes() if len(each) in fitting):
        for parts in itertools.product(CHOICES["channels"], CHOICES["start"], CHOICES["order"]):
            yield Encoding(planes, *parts)


def _usual_planes() -> Iterator[tuple[str, ...]]:
    """A plane of zeros stands in for one of the last move, which a position doesn't show."""
    alone = [name for name in PLANES if name.partition("-")[2] in VALUE_SIGNS]
    threes = [(*pair[:at], "empty", *pair[at:]) for at in (2, 0, 1) for pair in _PAIRS]
    yield from ((name,) for name in alone)
    yield from (*_PAIRS, *threes)
    yield from itertools.product(("signed-first", "numbered-first", "signed-mover"), _TURNS)
    for constant in (*_TURNS, "ones", "zeros"):
        yield from (planes for pair in _PAIRS for planes in [(*pair, constant), (constant, *pair)])
        yield from ((*three, constant) for three in (*threes, *((*x, "zeros") for x in _PAIRS)))
        yield from ((one, constant, other) for one, other in _PAIRS)
    for filler, pair in itertools.product(("empty", "zeros"), _PAIRS[:2]):
        yield from itertools.permutations((*pair, filler, "zeros"))


@functools.cache
def _decided(rules: Rules, games: int = 250) -> list[Boards]:
    """Early positions; then, for each side to move, those it wins at once and loses at once."""
    boards = sample_boards(rules, games)
    sides, plies = list(bitboard.unpacked(rules, boards)), bitboard.plies(rules, boards)
    won = np.array([bitboard.winning_moves(rules, own, taken) != 0 for own, taken in sides])
    threats = [bitboard.winning_moves(rules, own ^ taken, taken) for own, taken in sides]
    lost = ~won & np.array([each.bit_count() > 1 for each in threats])
    groups = [boards[kind & (plies % 2 == turn)] for turn in (0, 1) for kind in (won, lost)]
    if min(map(len, groups)) < DECIDED and games < 8000:  # A long line is seldom threatened twice.
        return _decided(rules, 2 * games)
    spread = (group[:: max(1, len(group) // DECIDED)] for group in (boards[plies < 6], *groups))
    return [group[:DECIDED] for group in spread]
