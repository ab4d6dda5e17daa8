"""A member as one file that runs without this project."""

from hashlib import sha256
from typing import Literal

import onnx

from c4league.exchange.exporting.graphs import graph_of
from c4league.exchange.exporting.kaggle import is_kaggle_bot, kaggle_bot
from c4league.exchange.schemas import LAYOUT_KEY, RULES_KEY
from c4league.league.card import Member
from c4league.league.stored import blamed_on, read_design

_MARK = ", a member of a connect4-league league."


def exported(member: Member, format: Literal["onnx", "kaggle"]) -> bytes:
    design = read_design(member)
    with blamed_on(member):
        model, network = graph_of(design), design.network()
    model.doc_string = f"{member.id}{_MARK} {_checksum(model)}"
    model.metadata_props.add(key=RULES_KEY, value=member.rules.name)
    model.metadata_props.add(key=LAYOUT_KEY, value="open-spiel")
    if format == "onnx":
        return model.SerializeToString()
    return kaggle_bot(member.rules, member.id, model, network).encode()


def is_export(data: bytes) -> bool:
    """Whether replacing a file that holds this would lose nobody's work."""
    if not data or is_kaggle_bot(data):
        return True
    try:
        model = onnx.load_from_string(data)
        _, mark, checksum = model.doc_string.partition(_MARK)
    except Exception:  # Not ONNX.
        return False
    return bool(mark) and checksum.strip() in ("", _checksum(model))  # Earlier releases gave none.


def _checksum(model: onnx.ModelProto) -> str:
    return sha256(model.graph.SerializeToString(deterministic=True)).hexdigest()
