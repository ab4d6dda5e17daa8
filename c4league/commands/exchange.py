"""`import` and `export`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from c4league.commands.saving import failures_last
from c4league.errors import BadRequest
from c4league.files import absolute
from c4league.options import DEFAULT_LEAGUE, Json, LeagueOptions, Switch
from c4league.printable import as_json

if TYPE_CHECKING:
    from c4league.schemas.exchange import Tactics


def import_(
    path: Path,
    /,
    *,
    id: str,
    trust: Switch = False,
    policy: str | None = None,
    layout: Literal["open-spiel", "open-spiel-old", "kaggle", "pettingzoo", "signed"] | None = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Bring in an ONNX network, or an outside RLlib checkpoint, as a member.

    Parameters
    ----------
    path
        A .onnx file; or the folder of a policy, an RLModule, a checkpoint or a Tune trial.
    id
        The new member's id.
    trust
        Needed for a checkpoint, because opening one can run any code that its maker put in it.
    policy
        Which one, where a checkpoint has several.
    layout
        What the network observes: open-spiel (the default), open-spiel-old (planes for the
        opponent, the observer and empty), kaggle (42 cells of 0, 1 and 2, top row first),
        pettingzoo (6 by 7 by 2, the mover's plane first) or signed (1 for the mover, -1 for the
        opponent).
    """
    from c4league.league.importing.locate import is_onnx, locate_state

    league = options.open_for_writing()
    league.require_unused(id)
    if is_onnx(path):
        file = absolute(path.parent) / path.name  # Its data is beside it, even if it is a link.
        if policy is not None:
            raise BadRequest("--policy is for a checkpoint; an ONNX file holds one network")
    else:
        file = locate_state(absolute(path), policy)
        if not trust:
            raise BadRequest(
                "a checkpoint is a pickle, and opening one runs any code that its maker put in "
                "it; add --trust if you would run a program from that source"
            )

    from c4league.agents.networks import network_of
    from c4league.arena.ladder import rate_newcomer
    from c4league.league.importing.convert import convert
    from c4league.league.importing.tactics import try_tactics
    from c4league.league.listing import describe_member
    from c4league.schemas.exchange import ImportReply

    converted = convert(file, layout)
    member = converted.publish(league, id)
    tactics = try_tactics(network_of(member), converted.other_layouts)
    with failures_last() as saving:
        with saving():
            rate_newcomer(league, member)
        reply = ImportReply(**dict(describe_member(league, id)), tactics=tactics)
        rated = "" if reply.elo is None else f", rated {round(reply.elo)} Elo"
        print(as_json(reply) if json else f"Imported {id}{rated}.\n{_on_tactics(tactics)}")
        if better := tactics.better_layout:
            logging.getLogger(__name__).warning(
                f"with --layout {better} it solves {tactics.other_layouts[better]} of "
                f"{tactics.positions} easy tactics, against {tactics.solved}; if that is what it "
                f"was trained on, retire {id} and import it again under another id"
            )


def _on_tactics(tactics: "Tactics") -> str:
    half = tactics.positions // 2
    return (
        f"On easy tactics, it takes {tactics.wins_taken} of {half} wins in one and makes "
        f"{tactics.threats_blocked} of {half} forced blocks; random play gets about "
        f"{tactics.by_chance // 2} of each."
    )


def export(
    member: str,
    /,
    *,
    format: Literal["onnx", "kaggle"],
    out: Path,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Write a member as one file that runs without this project.

    Parameters
    ----------
    member
        Its id, best, or its folder.
    format
        onnx is the network, for onnxruntime. kaggle is a bot to submit: Python that needs only
        numpy, and searches for as long as Kaggle allows.
    out
        The file to write.
    """
    from c4league.commands.output import say
    from c4league.exporting import exported
    from c4league.files import require_writable, write_atomically
    from c4league.schemas.exchange import ExportReply

    file = absolute(out.parent) / out.name
    require_writable(file, "--out")
    spec = options.resolve(member)
    if spec.member is None or spec.temperature or (spec.simulations and "@" in Path(member).name):
        raise BadRequest(
            f"export takes a member's id, with no search or temperature; not {spec.name}"
        )
    if absolute(file).is_relative_to(absolute(spec.member.folder)):
        raise BadRequest("--out is inside the member's own folder, which never changes")
    data = exported(spec.member, format)
    write_atomically(file, data)
    reply = ExportReply(id=spec.member.id, format=format, out=str(file), bytes=len(data))
    if json:
        print(as_json(reply))
    elif file.is_file():  # Not into a pipe that has just had the file itself.
        say(f"Exported {reply.id} to {file} ({len(data) / 1e6:.1f} MB).")
