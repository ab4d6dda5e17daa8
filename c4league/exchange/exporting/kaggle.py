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
from c4league.league.card import summary_of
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
_RULES = re.compile(r"(?<=^COLUMNS, ROWS, IN_A_ROW = ).*", re.MULTILINE)
_NAME_AND_WEIGHTS = re.compile(rb'\A(""")[\w-]+|^(PACKED_NETWORK = ")[\w+/=]+', re.MULTILINE)
# Bots had no checksum of their own at first. This is theirs, without the name and the weights.
_FIRST_BOTS = "1288e67084b41d1188022ec2752f3f44e98bcd81e8388beae4e9fce1ef75c439"


def kaggle_bot(rules: Rules, name: str, model: onnx.ModelProto, network: Network) -> str:
    """`network` is the member's own, to which the bot's is held."""
    if lacking := sorted(set(_operators(model.graph)) - {*numpy_graph.OPERATORS, "Scan"}):
        raise _refusal(name, f"a bot has no numpy code for its operators {', '.join(lacking)}")
    packed, boards = _packed(model.graph), sample_boards(rules, 4)
    logits, values = network(boards)
    try:
        answers = numpy_graph.unpack(packed)(to_observations(rules, boards))
    except Exception as error:
        raise _refusal(name, f"a bot's numpy code fails on it ({summary_of(error)})") from error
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


def _operators(graph: onnx.GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
        for attribute in node.attribute:
            yield from _operators(attribute.g)


def _packed(graph: onnx.GraphProto) -> str:
    """What `numpy_graph.unpack` reads: an archive of the arrays and of the graph as JSON."""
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
        if node.op_type == "Cast":
            return {"to": helper.tensor_dtype_to_np_dtype(found["to"]).name}
        return found

    text, archive = json.dumps(plain(graph)), io.BytesIO()
    np.savez_compressed(archive, graph=np.frombuffer(text.encode(), np.uint8), **arrays)
    return base64.b64encode(archive.getvalue()).decode()
