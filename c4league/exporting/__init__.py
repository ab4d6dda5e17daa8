"""A member as one file that runs without this project."""

from typing import Literal

from c4league.errors import BadRequest
from c4league.exporting.graphs import graph_of
from c4league.exporting.kaggle import kaggle_bot
from c4league.league.card import Member
from c4league.league.stored import blamed_on, read_design


def exported(member: Member, format: Literal["onnx", "kaggle"]) -> bytes:
    if (design := read_design(member)) is None:
        raise BadRequest(f"{member.id} can't be exported: its model is not one of this project's")
    with blamed_on(member):
        model, network = graph_of(design), design.network()
    model.doc_string = f"{member.id}, a member of a connect4-league league."
    if format == "onnx":
        return model.SerializeToString()
    return kaggle_bot(member.id, model, network).encode()
