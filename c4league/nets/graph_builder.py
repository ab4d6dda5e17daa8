"""Writing ONNX graphs. The steps here mean the same in every operator set from 9 on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from c4league.game.observation import legal_moves, size_of
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT
from c4league.nets.encodings import read_layout
from c4league.nets.graph import LOGITS, NO_VALUE, OBSERVATION, VALUE

OLDEST_OPSET, OPSET = 9, 17


def ir_version_for(opsets: Sequence[onnx.OperatorSetIdProto]) -> int:
    """The oldest that will do, since onnx's newest is often ahead of onnxruntime."""
    return max(4, helper.find_min_ir_version_for(opsets, ignore_unknown=True))


class Builder:
    """A tensor is its name. Any other argument of an operator becomes a constant."""

    def __init__(self, rules: Rules, prefix: str = "") -> None:
        self.rules, self._prefix = rules, prefix
        self._planes = np.arange(size_of(rules)).reshape(3, rules.rows, rules.columns)
        self._swapped = self._planes[[1, 0, 2]].ravel()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        out = out or f"{self._prefix}{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def floats(self, tensor: str) -> str:
        return self("Cast", tensor, to=TensorProto.FLOAT)

    def clipped(self, tensor: str, low: float, high: float) -> str:
        return self("Min", self("Max", tensor, float(low)), float(high))

    def take(self, tensor: str, places: Any) -> str:
        """Along the axis after the batch."""
        return self("Gather", tensor, places, axis=1)

    def second_to_move(self) -> str:
        """[B, 1]: the first player has a disc more."""
        surplus = np.repeat([1.0, -1.0, 0.0], self.rules.cells)[:, None]
        return self("Greater", self("MatMul", OBSERVATION, surplus), 0.5)

    def by_turn(self, places: np.ndarray) -> str:
        """The observation at these places, as if the mover's plane were the first."""
        swapped = self._swapped[places]
        as_second, as_first = (self.take(OBSERVATION, each) for each in (swapped, places))
        return self("Where", self.second_to_move(), as_second, as_first)

    def seen_as(self, layout: str) -> str:
        """[B, size]: what its encoding's `encode` gives."""
        encoding = read_layout(layout)
        places = encoding.cells(self.rules).ravel()
        if encoding.name == "open-spiel":
            return OBSERVATION
        planes = self("Reshape", OBSERVATION, [-1, 3, self.rules.cells])
        as_first, as_second = (
            self("Reshape", self("MatMul", table, planes), [-1, len(places)])
            for table in encoding.tables
        )
        return self.take(self("Where", self.second_to_move(), as_second, as_first), places)

    def finished(
        self, logits: str, value: str | None, opsets: Sequence[onnx.OperatorSetIdProto] = ()
    ) -> onnx.ModelProto:
        """The model in a member's form, from logits [B, columns] and values [B, 1]."""
        size, columns = size_of(self.rules), self.rules.columns
        top_cells = self.take(OBSERVATION, np.arange(size)[legal_moves(self.rules)])
        has_room = self("Greater", top_cells, 0.5)
        # A legal move stays above a full column even where the network gave it -inf.
        logits = self.clipped(logits, ILLEGAL_LOGIT / 10, -ILLEGAL_LOGIT)
        self("Where", has_room, logits, ILLEGAL_LOGIT, out=LOGITS)
        known = value and self.clipped(value, -1, 1)
        self("Reshape", known or self("MatMul", OBSERVATION, np.zeros((size, 1))), [-1], out=VALUE)
        inputs, outputs = {OBSERVATION: ["B", size]}, {LOGITS: ["B", columns], VALUE: ["B"]}
        model = self.model(inputs, outputs, opsets)
        if value is None:
            helper.set_model_props(model, {NO_VALUE: "true"})
        return model

    def model(
        self,
        inputs: dict[str, Any],
        outputs: dict[str, Any],
        opsets: Sequence[onnx.OperatorSetIdProto] = (),
    ) -> onnx.ModelProto:
        opsets = opsets or [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            self.graph(inputs, outputs),
            producer_name="connect4-league",
            opset_imports=opsets,
            ir_version=ir_version_for(opsets),
        )

    def graph(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> onnx.GraphProto:
        """Each is a float tensor's name, with its shape."""
        takes, gives = (
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in ends.items()]
            for ends in (inputs, outputs)
        )
        return helper.make_graph(self.nodes, f"{self._prefix}member", takes, gives, self.constants)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        name = f"{self._prefix}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
