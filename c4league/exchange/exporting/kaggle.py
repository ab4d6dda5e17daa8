"""A member as a Kaggle submission: `numpy_graph.py`, `numpy_search.py` and its weights, joined."""

import base64
import io
import json
import re
from collections.abc import Iterator
from hashlib import sha256
from importlib import resources
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from c4league.errors import BadRequest
from c4league.exchange.exporting import numpy_graph
from c4league.game.observation import to_observations
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import Network
from c4league.nets.graph import agree

_HEAD = '''"""{name}, a Connect Four bot for Kaggle's ConnectX, exported by connect4-league.

It plays the rules {rules}, and needs only numpy. Below are a runner for its network, a tree search,
the weights and `agent`.
"""

from __future__ import annotations

import time

LOADING_BEGAN = time.monotonic()
'''
_TAIL = """
PACKED_NETWORK = "{packed}"

BOT = Bot(unpack(PACKED_NETWORK), LOADING_BEGAN)


def agent(observation, configuration):
    return BOT.move(observation, configuration)
"""
# Attributes that exporters spell out, at the one value that a bot's operators have built in.
_NO_EFFECT = [
    *((name, 0) for name in ("batch_dims", "exclusive", "reverse", "select_last_index")),
    *(("training_mode", 0), ("stash_type", 1), ("saturate", 1)),
]
_RULES = re.compile(r"(?<=^COLUMNS, ROWS, IN_A_ROW = ).*", re.MULTILINE)
_NAME_AND_WEIGHTS = re.compile(rb'\A(""")[\w-]+|^(PACKED_NETWORK = ")[\w+/=]+', re.MULTILINE)
# Bots had no checksum of their own at first. This is theirs, without the name and the weights.
_FIRST_BOTS = "1288e67084b41d1188022ec2752f3f44e98bcd81e8388beae4e9fce1ef75c439"


def kaggle_bot(rules: Rules, name: str, model: onnx.ModelProto, network: Network) -> str:
    """`network` is the member's own, to which the bot's is held."""
    if lacking := sorted(set(_lacking(model.graph))):
        raise _refusal(name, f"a bot has no numpy code for its operators {', '.join(lacking)}")
    packed, boards = packed_network(model), sample_boards(rules, 4)
    logits, values = network(boards)
    try:
        with np.errstate(all="ignore"):
            answers = numpy_graph.unpack(packed)(to_observations(rules, boards))
    except Exception as error:
        raise _refusal(name, f"in a bot's numpy code, {error}") from error
    if not agree(answers, (logits, np.nan_to_num(values))):
        raise _refusal(name, "a bot's numpy code doesn't give its answers")
    parts = (resources.files(__package__) / f"numpy_{part}.py" for part in ("graph", "search"))
    numbers = f"{rules.columns}, {rules.rows}, {rules.in_a_row}"
    sources = (_RULES.sub(numbers, part.read_text(encoding="utf-8")) for part in parts)
    head, tail = _HEAD.format(name=name, rules=rules), _TAIL.format(packed=packed)
    source = "\n\n".join([head, *sources, tail])
    return f"{_checksum_line(source.encode())}\n{source}"


def is_kaggle_bot(data: bytes) -> bool:
    """Whether it is one as it was exported, with no edits but for its line endings."""
    data = data.replace(b"\r\n", b"\n")
    first_line, _, source = data.partition(b"\n")
    blanked = _NAME_AND_WEIGHTS.sub(rb"\1\2", data)
    return (
        first_line == _checksum_line(source).encode() or sha256(blanked).hexdigest() == _FIRST_BOTS
    )


def _checksum_line(source: bytes) -> str:
    return f"# As exported, the lines below have the SHA-256 {sha256(source).hexdigest()}"


def _refusal(name: str, cause: str) -> BadRequest:
    return BadRequest(f"{name} can't be exported for Kaggle: {cause}; --format onnx takes it")


def _lacking(graph: onnx.GraphProto) -> Iterator[str]:
    """An attribute that a bot lacks shows when it runs, since none is ignored."""
    used = {name for node in graph.node for name in node.input} | {x.name for x in graph.output}
    yield from ["with sparse weights"] * bool(graph.sparse_initializer)
    for node in graph.node:
        if node.domain not in ("", "ai.onnx"):
            yield f"{node.domain}.{node.op_type}"
        elif node.op_type not in (*numpy_graph.OPERATORS, "If", "Scan"):
            yield node.op_type
        elif node.op_type == "Scan" and (node.input[1:] or node.attribute[2:]):
            yield "Scan with a state, or along another axis"
        elif node.op_type not in ("If", "Scan", "Split") and used & {*node.output[1:]} - {""}:
            yield f"{node.op_type} with a second output"
        for attribute in node.attribute:
            yield from _lacking(attribute.g)


def packed_network(model: onnx.ModelProto) -> str:
    """What `numpy_graph.unpack` reads: an archive of the arrays and of the graph as JSON."""
    opset = max(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    arrays: dict[str, Any] = {}

    def stored(tensor: onnx.TensorProto) -> dict[str, str]:
        array, key = numpy_helper.to_array(tensor), str(len(arrays))
        with np.errstate(over="ignore"):
            halved = array.astype(np.float16) if array.dtype == np.float32 else array
        arrays[key] = halved if np.array_equal(halved, array) else array
        return {"array": key, "type": array.dtype.name}

    def plain(value: Any) -> Any:
        if isinstance(value, onnx.TensorProto):
            return stored(value)
        if isinstance(value, onnx.GraphProto):
            return {
                "inputs": [each.name for each in value.input],
                "outputs": [each.name for each in value.output],
                "constants": [[each.name, stored(each)] for each in value.initializer],
                "nodes": [[n.op_type, [*n.input], [*n.output], settings(n)] for n in value.node],
            }
        return value.decode() if isinstance(value, bytes) else value

    def settings(node: onnx.NodeProto) -> dict[str, Any]:
        found = {each.name: plain(helper.get_attribute_value(each)) for each in node.attribute}
        found = {name: value for name, value in found.items() if (name, value) not in _NO_EFFECT}
        if node.op_type == "Split":
            return found | {"num_outputs": len(node.output)}
        if node.op_type in ("Softmax", "LogSoftmax") and opset < 13:
            return {"axis": 1, "onwards": True} | found
        if node.op_type == "Cast":
            return {"to": helper.tensor_dtype_to_np_dtype(found["to"]).name}
        return found

    text, archive = json.dumps(plain(model.graph)), io.BytesIO()
    np.savez_compressed(archive, graph=np.frombuffer(text.encode(), np.uint8), **arrays)
    return base64.b64encode(archive.getvalue()).decode()
