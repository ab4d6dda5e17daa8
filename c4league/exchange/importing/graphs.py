"""From any ONNX network to a member's graph, by trying the network out on real positions."""

import contextlib
import functools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, inliner, version_converter

from c4league import limits
from c4league.errors import BadRequest, OverLimit
from c4league.exchange.importing.shapes import checked_feed, other_boards
from c4league.game.bitboard import Floats, legal_mask
from c4league.game.observation import to_observations
from c4league.game.rules import USUAL, Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import ILLEGAL_LOGIT, Network
from c4league.nets.graph import NO_VALUE, GraphNetwork, agree
from c4league.nets.graph_builder import OLDEST_OPSET, OPSET, Builder, ir_version_for
from c4league.nets.graph_wrapping import Feed, Outputs, feed_for, wrapped
from c4league.nets.inputs import PUBLIC_LAYOUTS, Layout, layouts
from c4league.nets.sessions import Unopened, open_session, run_apart

LARGEST_FIXED_BATCH = 1024


class NotFinite(BadRequest):
    """Unlike a shape or a type that doesn't fit, it doesn't rule a layout out."""


@dataclass(frozen=True)
class Fitted:
    """A network, and how a member must feed it and read it."""

    model: onnx.ModelProto
    feed: Feed
    outputs: Outputs
    graph: bytes

    def other_layouts(self) -> dict[str, Network]:
        """The same network, fed each other layout that fits its input."""
        rules, shape = self.feed.rules, (None, *self.feed.places.shape)
        feeds = (feed_for(rules, x, shape) for x in PUBLIC_LAYOUTS if x != self.feed.layout)
        return {
            feed.layout: GraphNetwork(
                rules, wrapped(self.model, feed._replace(batch=self.feed.batch), self.outputs)
            )
            for feed in feeds
            if feed and _can_hold(self.model, layouts(rules)[feed.layout])
        }


def fit(
    rules: Rules, model: onnx.ModelProto, layout: str, *, may_be_probabilities: bool = True
) -> Fitted:
    """Refuses, with the cause, a network that can't be a member."""
    model = _tidied(model)
    feed, boards = _checked_feed(rules, model, layout), sample_boards(rules)
    encoded = feed.inputs(boards).astype(_input_type(model))
    scores, values = _tried_alone(model, feed, encoded)
    shares = bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=0.01))
    outputs = Outputs(probabilities=shares and may_be_probabilities, value=values is not None)
    logits = np.log(np.maximum(scores, 1e-30)) if outputs.probabilities else scores
    legal, seen = legal_mask(rules, boards), to_observations(rules, boards)
    logits = np.where(legal, np.maximum(logits, ILLEGAL_LOGIT / 10), ILLEGAL_LOGIT)
    # Some networks claim to take any batch but don't, or let its rows affect one another.
    cause = "it answers differently there"
    for each in [feed, *[feed._replace(batch=(1,))] * (feed.batch == (None,))]:
        graph = wrapped(model, each, outputs)
        try:
            if agree(GraphNetwork(rules, graph).run(seen), (logits, values)):
                return Fitted(model, each, outputs, graph)
        except Exception as error:
            cause = _cause(error)
    raise BadRequest(f"the network runs alone, but not inside a member's graph: {cause}")


def fit_each(rules: Rules, model: onnx.ModelProto) -> dict[str, Fitted]:
    """In every layout that it takes. With none, the first that has its shape says why."""
    model = _tidied(model)
    shape = _input_shape(model)
    fitting = [name for name in PUBLIC_LAYOUTS if shape is None or feed_for(rules, name, shape)]
    fits, refusals = {}, []
    for layout in fitting or PUBLIC_LAYOUTS:
        try:
            fits[layout] = fit(rules, model, layout)
        except OverLimit:
            raise
        except NotFinite as error:
            raise NotFinite(f"with --layout {layout}, {error.message}") from error
        except BadRequest as error:
            refusals.append(error)
    if not fits:
        raise refusals[0]
    return fits


def _tidied(model: onnx.ModelProto) -> onnx.ModelProto:
    """With no functions of its own, no weights among its inputs, and operators that we share."""
    versions = {each.domain.removeprefix("ai.onnx"): each.version for each in model.opset_import}
    try:
        if model.functions:
            model = inliner.inline_local_functions(model)
        if "" not in versions:
            model.opset_import.append(helper.make_opsetid("", OPSET))
        elif versions[""] < OLDEST_OPSET:
            model = version_converter.convert_version(model, OLDEST_OPSET)
    except Exception as error:
        raise BadRequest(f"the network's operators can't be read: {_cause(error)}") from error
    if versions.get("", OPSET) > OPSET and versions[""] > (newest := _newest_opset()):
        model = _lowered(model, newest)
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = ir_version_for(model.opset_import)
    if len(inputs) != 1:
        names = ", ".join(each.name for each in inputs[:5]) or "none"
        raise BadRequest(f"the network must have one input, the board; its inputs are: {names}")
    return model


@functools.cache
def _newest_opset() -> int:
    """That onnxruntime opens. onnx's own, which is its default, is often ahead."""
    build = Builder(USUAL)
    graph = build.graph({"x": [1]}, {build("Identity", "x"): [1]})
    for version in range(onnx.defs.onnx_opset_version(), OPSET, -1):
        opsets = [helper.make_opsetid("", version)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=ir_version_for(opsets))
        with contextlib.suppress(Exception):
            open_session(model.SerializeToString())
            return version
    return OPSET


def _lowered(model: onnx.ModelProto, version: int) -> onnx.ModelProto:
    try:
        return version_converter.convert_version(model, version)
    except Exception as error:
        raise BadRequest(
            f"onnxruntime runs operator sets up to {version}, and the network can't be converted "
            f"to that; export it with opset_version={version} ({_cause(error)})"
        ) from error


def _checked_feed(rules: Rules, model: onnx.ModelProto, name: str) -> Feed:
    tensor, shape = model.graph.input[0].type.tensor_type, _input_shape(model)
    layout = layouts(rules)[name]
    shape = [None, *layout.shape] if shape is None else shape
    feed = checked_feed(rules, shape, _columns(model), name)
    if not _can_hold(model, layout):
        kind = onnx.TensorProto.DataType.Name(tensor.elem_type).lower()
        raise BadRequest(f"the network's input is of type {kind}, which can't hold layout {name}")
    for size in feed.batch:
        limits.require_within(size or 1, LARGEST_FIXED_BATCH, "positions in a fixed batch")
    return feed


def _columns(model: onnx.ModelProto) -> int | None:
    """How many moves it scores, if it says."""
    axes = model.graph.output[0].type.tensor_type.shape.dim
    return next((axis.dim_value for axis in reversed(axes) if axis.dim_value != 1), 0) or None


def _input_shape(model: onnx.ModelProto) -> list[int | None] | None:
    tensor = model.graph.input[0].type.tensor_type
    shape = [axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim]
    return shape if tensor.HasField("shape") else None


def _input_type(model: onnx.ModelProto) -> np.dtype:
    kind = model.graph.input[0].type.tensor_type.elem_type
    return helper.tensor_dtype_to_np_dtype(kind) if kind else np.dtype(object)


def _can_hold(model: onnx.ModelProto, layout: Layout) -> bool:
    kind, ends = _input_type(model), np.array([layout.low, layout.high], int)
    return kind.kind in "fiub" and bool((ends.astype(kind) == ends).all())


def _tried_alone(
    model: onnx.ModelProto, feed: Feed, encoded: np.ndarray
) -> tuple[Floats, Floats | None]:
    """Its first output [N, columns] and its second [N], with each position in its own batch."""
    copies = (feed.batch[0] or 1) if feed.batch else 1
    inputs = [np.stack([each] * copies) if feed.batch else each for each in encoded]
    has_value = len(model.graph.output) > 1 and all(p.key != NO_VALUE for p in model.metadata_props)
    answers = _answers(model, [*inputs, *inputs[-16:]])

    def output(index: int, size: int, what: str) -> Floats:
        for answer in answers:
            found = answer[index]
            if not isinstance(found, np.ndarray) or found.dtype.kind not in "fiub":
                raise BadRequest(f"the network's {what}, but is no array of numbers")
            if found.size != copies * size:
                shape = _input_shape(model) or []
                others = "" if index else other_boards(feed.rules, shape, found.size // copies)
                raise BadRequest(f"the network's {what}, but has shape {list(found.shape)}{others}")
        rows = np.array([answer[index].reshape(copies, size)[0] for answer in answers], np.float32)
        if np.isnan(rows).any():
            raise NotFinite(f"the network's {what}, but is NaN in some positions")
        if not np.isfinite(rows.max(axis=1)).all():  # -inf for some columns is a mask.
            raise NotFinite(f"the network's {what}, but is infinite in some positions")
        if not np.allclose(rows[-32:-16], rows[-16:], atol=1e-4):
            raise BadRequest(
                "the network gives different answers to one position; export it in evaluation "
                "mode, with its logits and not a move drawn from them"
            )
        return rows[:-16]

    size = feed.rules.columns
    scores = output(0, size, f"first output must be {size} logits or probabilities for a position")
    if not has_value:
        return scores, None
    return scores, output(1, 1, "second output must be one value for a position")[:, 0]


def _answers(model: onnx.ModelProto, inputs: list[np.ndarray]) -> list[list[Any]]:
    runs = [{model.graph.input[0].name: each} for each in inputs]
    try:
        return run_apart(model.SerializeToString(), runs)
    except TimeoutError as error:
        raise OverLimit(f"the network {error}") from error
    except Unopened as error:
        raise BadRequest(_unopened(error)) from error
    except ValueError as error:
        raise BadRequest(
            f"the network fails on an input of shape {list(inputs[0].shape)}: {_cause(error)}"
        ) from error


def _unopened(error: Exception) -> str:
    missing = re.search(
        r"(\S+?)\(-?\d+\) is not a registered|No Op registered for (\S+)"
        r"|Could not find an implementation for (\w+)",
        str(error),
    )
    if missing:
        name = missing[missing.lastindex or 0].lstrip(":")
        return f"the network needs the operator {name}, which onnxruntime lacks for its types"
    return f"onnxruntime can't open the network: {_cause(error)}"


def _cause(error: Exception) -> str:
    """Without onnxruntime's codes, and the places in its own source."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : |/onnxruntime_src\S+ .*?\) ", "", str(error))
    return " ".join(text.split())[:300]
