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
from c4league.errors import AgentFailed, BadRequest, OverLimit
from c4league.exchange.importing.heads import REPEATED, NotFinite, read_heads
from c4league.exchange.importing.probes import TELLING_GAP, Probe, usual_feeds
from c4league.exchange.importing.shapes import checked_feed, other_boards
from c4league.game.bitboard import Floats, legal_mask
from c4league.game.observation import to_observations
from c4league.game.rules import USUAL, Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import ILLEGAL_LOGIT
from c4league.nets.encodings import NAMED, Encoding, read_layout, turns_in
from c4league.nets.graph import NO_VALUE, GraphNetwork, agree
from c4league.nets.graph_builder import OLDEST_OPSET, OPSET, Builder, ir_version_for
from c4league.nets.graph_wrapping import SEEN, Feed, Outputs, bare, wrapped
from c4league.nets.inputs import layouts
from c4league.nets.sessions import Unopened, open_session, run_apart, run_stoppably

LARGEST_FIXED_BATCH = 1024
_PROBED_AT_ONCE = 200  # Rows, which bounds the memory of the layers between.


class _Unfed(BadRequest):
    """Another layout of the same shape may do."""


@dataclass(frozen=True)
class Fitted:
    """A network, and how a member must feed it and read it."""

    model: onnx.ModelProto
    feed: Feed
    outputs: Outputs
    graph: bytes

    def probe(self) -> Probe:
        opened = functools.cache(lambda: open_session(bare(self.model, self.feed, self.outputs)))

        def answer(seen: Floats) -> tuple[Floats, Floats]:
            parts = np.split(seen, range(_PROBED_AT_ONCE, len(seen), _PROBED_AT_ONCE))
            try:
                answers = [run_stoppably(opened(), {SEEN: part}) for part in parts]
            except TimeoutError as error:
                raise OverLimit(f"the network takes over {limits.TRIAL_SECONDS} s") from error
            except Exception as error:
                raise AgentFailed(_cause(error)) from error
            logits, values = map(np.concatenate, zip(*answers, strict=True))
            return logits, values if self.outputs.value else values[:, :0]

        holds = functools.partial(_can_hold, self.model)
        return Probe(self.feed.rules, self.feed.places.shape, answer, holds)


def fit(
    rules: Rules, model: onnx.ModelProto, layout: str, *, may_be_probabilities: bool = True
) -> Fitted:
    """Refuses, with the cause, a network that can't be a member."""
    model = _tidied(model)
    feed, boards = _checked_feed(rules, model, layout), sample_boards(rules)
    logits, heads = _tried_alone(model, feed, feed.inputs(boards), may_be_probabilities)
    legal, seen = legal_mask(rules, boards), to_observations(rules, boards)
    logits = np.where(legal, np.maximum(logits, ILLEGAL_LOGIT / 10), ILLEGAL_LOGIT)
    fits, refusals = [], []
    for outputs, head in heads.items():
        values = feed.encoding.movers_values(head, turns_in(seen)) if outputs.value else None
        try:
            fits.append(_held_to(model, feed, outputs, seen, (logits, values)))
        except BadRequest as error:
            refusals.append(error)
    if not fits:
        raise refusals[0]
    return max(fits, key=_worth_as_value) if fits[1:] else fits[0]


def _worth_as_value(fitted: Fitted) -> float:
    """Alike for all outputs that don't tell won from lost, so that the first of those is kept."""
    probe = fitted.probe()
    gap = probe.value_gap(probe.value_read(fitted.feed.layout))
    return gap if gap > TELLING_GAP else 0


def _held_to(
    model: onnx.ModelProto,
    feed: Feed,
    outputs: Outputs,
    seen: Floats,
    expected: tuple[Floats, Floats | None],
) -> Fitted:
    # Some networks claim to take any batch but don't, or let its rows affect one another.
    cause = "it answers differently there"
    for each in [feed, *[feed._replace(batch=(1,))] * (feed.batch == (None,))]:
        graph = wrapped(model, each, outputs)
        try:
            if agree(GraphNetwork(feed.rules, graph).run(seen), expected):
                return Fitted(model, each, outputs, graph)
        except Exception as error:
            cause = _cause(error)
    raise BadRequest(f"the network runs alone, but not inside a member's graph: {cause}")


def fit_each(rules: Rules, model: onnx.ModelProto) -> list[Fitted]:
    """In one layout for each shape of input that it takes. With none, the first says why."""
    model = _tidied(model)
    by_shape: dict[object, list[str]] = {}
    if (shape := _input_shape(model)) is not None:
        for feed in usual_feeds(rules, tuple(shape)):
            if _can_hold(model, feed.encoding) or feed.encoding.name:
                by_shape.setdefault((feed.batch, feed.places.shape), []).append(feed.layout)
    fits, refusals = [], []
    for group in by_shape.values() or [[name] for name in NAMED]:
        for layout in group[:3]:  # It may fail on numbers that it never saw.
            try:
                fits.append(fit(rules, model, layout))
                break
            except OverLimit:
                raise
            except NotFinite as error:
                refusals.append(BadRequest(f"with --layout {layout}, {error.message}"))
            except BadRequest as error:
                refusals.append(error)
                if not isinstance(error, _Unfed):
                    break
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
    encoding = read_layout(name)
    if shape is None:
        own = layouts(rules)[encoding.name].shape if encoding.name else encoding.cells(rules).shape
        shape = [None, *own]
    feed = checked_feed(rules, shape, _columns(model), name)
    if not _can_hold(model, encoding):
        kind = onnx.TensorProto.DataType.Name(tensor.elem_type).lower()
        raise _Unfed(f"the network's input is of type {kind}, which can't hold layout {name}")
    for size in feed.batch:
        limits.require_within(size or 1, LARGEST_FIXED_BATCH, "positions in a fixed batch")
    return feed


def _columns(model: onnx.ModelProto) -> int | None:
    """How many moves it scores, if it says."""
    shapes = (output.type.tensor_type.shape.dim for output in model.graph.output)
    sizes = (next((x.dim_value for x in axes[::-1] if x.dim_value != 1), 0) for axes in shapes)
    return next((size for size in sizes if size > 3), None)


def _input_shape(model: onnx.ModelProto) -> list[int | None] | None:
    tensor = model.graph.input[0].type.tensor_type
    shape = [axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim]
    return shape if tensor.HasField("shape") else None


def _input_type(model: onnx.ModelProto) -> np.dtype:
    kind = model.graph.input[0].type.tensor_type.elem_type
    return helper.tensor_dtype_to_np_dtype(kind) if kind else np.dtype(object)


def _can_hold(model: onnx.ModelProto, encoding: Encoding) -> bool:
    kind, numbers = _input_type(model), encoding.tables.astype(int)
    return kind.kind in "fiub" and bool((numbers.astype(kind) == numbers).all())


def _tried_alone(
    model: onnx.ModelProto, feed: Feed, encoded: Floats, may_be_probabilities: bool
) -> tuple[Floats, dict[Outputs, Floats]]:
    """With each position in its own batch."""
    copies = (feed.batch[0] or 1) if feed.batch else 1
    typed = encoded.astype(_input_type(model))
    inputs = [np.stack([each] * copies) if feed.batch else each for each in typed]
    return read_heads(
        _answers(model, [*inputs, *inputs[-REPEATED:]]),
        copies,
        feed.rules.columns,
        may_have_value=all(each.key != NO_VALUE for each in model.metadata_props),
        may_be_probabilities=may_be_probabilities,
        hint=functools.partial(other_boards, feed.rules, _input_shape(model) or []),
    )


def _answers(model: onnx.ModelProto, inputs: list[np.ndarray]) -> list[list[Any]]:
    runs = [{model.graph.input[0].name: each} for each in inputs]
    try:
        return run_apart(model.SerializeToString(), runs)
    except TimeoutError as error:
        raise OverLimit(f"the network {error}") from error
    except Unopened as error:
        raise BadRequest(_unopened(error)) from error
    except ValueError as error:
        raise _Unfed(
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
