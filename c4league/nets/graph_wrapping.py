"""Putting anybody's ONNX network inside a graph of a member's form."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import onnx
from onnx import helper

from c4league.game.bitboard import Boards, Floats
from c4league.game.observation import to_observations
from c4league.game.rules import Rules
from c4league.nets.encodings import CHOICES, VALUE_SIGNS, Encoding, read_layout
from c4league.nets.graph_builder import Builder

SEEN = "seen"
_THEIRS = "network/"  # Keeps their names apart from ours.


class Feed(NamedTuple):
    """How a network's input is filled from a layout."""

    rules: Rules
    layout: str
    places: np.ndarray  # Shaped as one position's input; each is an index into the layout.
    batch: tuple[int | None, ...]  # The axis before it: (), a fixed size, or None for any.

    @property
    def encoding(self) -> Encoding:
        return read_layout(self.layout)

    def inputs(self, boards: Boards) -> Floats:
        """B boards -> [B, *places.shape]."""
        seen = self.encoding.encode(self.rules, to_observations(self.rules, boards))
        return seen.take(self.places, axis=1)


class Outputs(NamedTuple):
    probabilities: bool = False  # Or else logits, which log-probabilities are too.
    value: bool = True
    places: tuple[int, int] = (0, 1)  # Of the policy and the value, among the outputs.
    outcomes: Literal["logits", "probabilities"] | None = None  # If the value is three of them.

    @property
    def value_size(self) -> int:
        return 3 if self.outcomes else 1


def feed_for(rules: Rules, layout: str, shape: Sequence[int | None]) -> Feed | None:
    """For an input of this shape, in which None is an axis of any size.

    Where the shape shows the order of the axes, it overrules the layout's.
    """
    given = read_layout(layout)
    orders = itertools.product(
        dict.fromkeys((given.order, *CHOICES["order"])),
        dict.fromkeys((given.channels, *CHOICES["channels"])),
    )
    variants = [replace(given, order=order, channels=channels) for order, channels in orders]
    may_lack_batch = bool(shape and shape[0])
    for batch, variant in itertools.product([tuple(shape[:1]), *[()] * may_lack_batch], variants):
        rest = shape[len(batch) :]
        for own in variant.shapes(rules):
            if len(rest) == len(own) and all(
                a in (None, b) for a, b in zip(rest, own, strict=True)
            ):
                kept = given if given.name and given.order == variant.order else variant
                places = np.argsort(kept.cells(rules), axis=None)[variant.cells(rules)]
                return Feed(rules, str(kept), places.reshape(own), batch)
    return None


def wrapped(model: onnx.ModelProto, feed: Feed, outputs: Outputs) -> bytes:
    """The model has one input."""
    build, encoding = Builder(feed.rules), feed.encoding
    inputs = build.take(build.seen_as(feed.layout), feed.places)
    logits, value = _answers(build, model, inputs, feed, outputs)
    if outputs.outcomes:
        value = build("MatMul", value, encoding.outcome_weights)
    elif encoding.range == "0..1":
        value = build("Sub", build("Mul", value, 2.0), 1.0)
    if encoding.value != "mover":
        as_first, as_second = map(float, VALUE_SIGNS[encoding.value])
        value = build("Mul", value, build("Where", build.second_to_move(), as_second, as_first))
    whole = build.finished(logits, value if outputs.value else None, model.opset_import)
    return _with_sparse_weights(whole, model)


def bare(model: onnx.ModelProto, feed: Feed, outputs: Outputs) -> bytes:
    """From any batch of its own inputs, `SEEN`, to its logits and its values or outcomes."""
    build = Builder(feed.rules)
    logits, value = _answers(build, model, SEEN, feed, outputs)
    gives = {logits: ["B", feed.rules.columns], value: ["B", outputs.value_size]}
    whole = build.model({SEEN: ["B", *feed.places.shape]}, gives, model.opset_import)
    return _with_sparse_weights(whole, model)


def _with_sparse_weights(whole: onnx.ModelProto, theirs: onnx.ModelProto) -> bytes:
    whole.graph.sparse_initializer.extend(theirs.graph.sparse_initializer)
    for each in whole.graph.sparse_initializer:
        each.values.name = _THEIRS + each.values.name
    return whole.SerializeToString()


def _answers(
    build: Builder, model: onnx.ModelProto, inputs: str, feed: Feed, outputs: Outputs
) -> tuple[str, str]:
    """One that can't take any batch is run for each position in turn."""
    theirs = onnx.GraphProto()
    theirs.CopyFrom(model.graph)
    _rename(theirs)
    if feed.batch == (None,):
        logits, value = _through(build, theirs, inputs, outputs)
    else:
        logits, value = _one_at_a_time(build, theirs, inputs, feed, outputs)
    if outputs.probabilities:
        logits = build("Log", build("Max", logits, 1e-30))
    return logits, build("Softmax", value, axis=1) if outputs.outcomes == "logits" else value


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


def _through(
    build: Builder, theirs: onnx.GraphProto, inputs: str, outputs: Outputs
) -> tuple[str, str]:
    """-> [B, columns], and [B, value_size] that is of no use without a value."""
    (entry,) = theirs.input
    build("Cast", inputs, to=entry.type.tensor_type.elem_type, out=entry.name)
    build.nodes.extend(theirs.node)
    build.constants.extend(theirs.initializer)

    def output(place: int, size: int) -> str:
        return build("Reshape", build.floats(theirs.output[place].name), [-1, size])

    logits = output(outputs.places[0], build.rules.columns)
    if not outputs.value:
        return logits, build.take(logits, [0])
    return logits, output(outputs.places[1], outputs.value_size)


def _one_at_a_time(
    build: Builder, theirs: onnx.GraphProto, inputs: str, feed: Feed, outputs: Outputs
) -> tuple[str, str]:
    body, shape = Builder(build.rules, "each/"), list(feed.places.shape)
    position = "each/position"
    if feed.batch:  # A fixed batch is filled with copies.
        copies = np.zeros(math.prod(size or 1 for size in feed.batch), np.int64)
        position = body("Gather", body("Reshape", position, [1, *shape]), copies)
    logits, values = (body("Gather", each, 0) for each in _through(body, theirs, position, outputs))
    gives = {logits: [build.rules.columns], values: [outputs.value_size]}
    graph = body.graph({"each/position": shape}, gives)
    results = ["all_logits", "all_values"]
    build.nodes.append(helper.make_node("Scan", [inputs], results, body=graph, num_scan_inputs=1))
    return results[0], results[1]
