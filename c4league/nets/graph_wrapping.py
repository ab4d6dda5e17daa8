"""Putting anybody's ONNX network inside a graph of a member's form."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from c4league.game.bitboard import Boards, Floats
from c4league.game.rules import Rules
from c4league.nets.graph_builder import Builder
from c4league.nets.inputs import layouts

_THEIRS = "network/"  # Keeps their names apart from ours.


class Feed(NamedTuple):
    """How a network's input is filled from a layout."""

    rules: Rules
    layout: str
    places: np.ndarray  # Shaped as one position's input; each is an index into the layout.
    batch: tuple[int | None, ...]  # The axis before it: (), a fixed size, or None for any.

    def inputs(self, boards: Boards) -> Floats:
        """B boards -> [B, *places.shape]."""
        return layouts(self.rules)[self.layout].encode(boards)[:, self.places]


class Outputs(NamedTuple):
    probabilities: bool = False  # Or else logits.
    value: bool = True


def arrangements(rules: Rules, layout: str) -> Iterator[np.ndarray]:
    """The usual shapes of a layout: its own, flat, planes first or last, with a channel axis."""
    size, grid = layouts(rules)[layout].size, (rules.rows, rules.columns)
    flat, planes = np.arange(size), size // rules.cells
    last = flat.reshape(*grid, planes)
    if layout.startswith("open-spiel"):
        last = flat.reshape(planes, *grid).transpose(1, 2, 0)
    first = last.transpose(2, 0, 1)
    yield flat.reshape(layouts(rules)[layout].shape)
    yield from (flat, first, last, first.reshape(planes, -1), last.reshape(-1, planes))
    yield from (first.squeeze(), flat[None], flat[:, None], first[None])


def feed_for(rules: Rules, layout: str, shape: Sequence[int | None]) -> Feed | None:
    """For an input of this shape, in which None is an axis of any size."""
    may_lack_batch = bool(shape and shape[0])
    for batch in [tuple(shape[:1]), *[()] * may_lack_batch]:
        rest = shape[len(batch) :]
        for places in arrangements(rules, layout):
            if len(rest) == places.ndim and all(
                size in (None, needed) for size, needed in zip(rest, places.shape, strict=True)
            ):
                return Feed(rules, layout, places, batch)
    return None


def wrapped(model: onnx.ModelProto, feed: Feed, outputs: Outputs) -> bytes:
    """The model has one input. One that can't take any batch is run for each position in turn."""
    theirs = onnx.GraphProto()
    theirs.CopyFrom(model.graph)
    _rename(theirs)
    build = Builder(feed.rules)
    inputs = build.take(build.seen_as(feed.layout), feed.places)
    if feed.batch == (None,):
        logits, value = _through(build, theirs, inputs, outputs.value)
    else:
        logits, value = _one_at_a_time(build, theirs, inputs, feed, outputs.value)
    if outputs.probabilities:
        logits = build("Log", build("Max", logits, 1e-30))
    whole = build.finished(logits, value if outputs.value else None, model.opset_import)
    whole.graph.sparse_initializer.extend(theirs.sparse_initializer)
    return whole.SerializeToString()


def _rename(graph: onnx.GraphProto) -> None:
    """onnx's own `add_prefix` misses the weights that a branch or a loop takes from outside."""
    sparse = (each.values for each in graph.sparse_initializer)
    for named in (*graph.input, *graph.output, *graph.value_info, *graph.initializer, *sparse):
        named.name = _THEIRS + named.name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and _THEIRS + name for name in names]
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                _rename(inner)


def _through(build: Builder, theirs: onnx.GraphProto, inputs: str, value: bool) -> tuple[str, str]:
    """-> [B, columns], and [B, 1] that is of no use without a value."""
    (entry,) = theirs.input
    build("Cast", inputs, to=entry.type.tensor_type.elem_type, out=entry.name)
    build.nodes.extend(theirs.node)
    build.constants.extend(theirs.initializer)
    logits = build("Reshape", build.floats(theirs.output[0].name), [-1, build.rules.columns])
    if not value:
        return logits, build.take(logits, [0])
    return logits, build("Reshape", build.floats(theirs.output[1].name), [-1, 1])


def _one_at_a_time(
    build: Builder, theirs: onnx.GraphProto, inputs: str, feed: Feed, value: bool
) -> tuple[str, str]:
    body, shape = Builder(build.rules, "each/"), list(feed.places.shape)
    position = "each/position"
    if feed.batch:  # A fixed batch is filled with copies.
        copies = np.zeros(math.prod(size or 1 for size in feed.batch), np.int64)
        position = body("Gather", body("Reshape", position, [1, *shape]), copies)
    logits, values = (body("Gather", each, 0) for each in _through(body, theirs, position, value))
    graph = body.graph({"each/position": shape}, {logits: [build.rules.columns], values: [1]})
    results = ["all_logits", "all_values"]
    build.nodes.append(helper.make_node("Scan", [inputs], results, body=graph, num_scan_inputs=1))
    return results[0], results[1]
