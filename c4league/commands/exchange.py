"""`import` and `export`."""

import contextlib
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag, Switch
from c4league.commands.output import say
from c4league.commands.saving import failures_last
from c4league.errors import BadRequest
from c4league.runtime.files import absolute
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.exchange.schemas import ImportReply, Tactics
    from c4league.game.rules import Rules


def import_(
    path: Path,
    /,
    *,
    id: str,
    trust: Switch = False,
    rules: RulesFlag = None,
    policy: str | None = None,
    layout: Literal["open-spiel", "open-spiel-old", "kaggle", "pettingzoo", "signed"] | None = None,
    force: Switch = False,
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
    rules
        What the network was trained for, such as 8x7 or 9x6x5. Our own exports and checkpoints
        say so themselves; any other is 7x6 by default.
    policy
        Which one, where a checkpoint has several.
    layout
        What the network observes: open-spiel, open-spiel-old (planes for the
        opponent, the observer and empty), kaggle (cells of 0, 1 and 2, top row first),
        pettingzoo (rows by columns by 2, the mover's plane first) or signed (1 for the mover, -1
        for the opponent). By default, an ONNX file's is found by trying, and a checkpoint's is
        open-spiel.
    force
        Keep the layout even though the network does far better in another.
    """
    from c4league.exchange.importing.locate import is_onnx, locate_state
    from c4league.game.rules import rules_if_given

    given = rules_if_given(rules)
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
    from c4league.exchange.importing import probation
    from c4league.exchange.importing.convert import convert
    from c4league.exchange.importing.tactics import beats_chance, try_tactics
    from c4league.exchange.schemas import ImportReply
    from c4league.league.listing import describe_member

    converted = convert(given, file, layout)
    played, used = converted.rules, converted.source.layout
    with probation.stand_in_for(league) as stand_in:
        member = converted.publish(stand_in, id)
        network = network_of(member, probation.Watched)  # Its rating games find this in the cache.
        probation.try_widely(played, network)
        tactics = try_tactics(played, used, {**converted.other_layouts, used: network})
        if converted.by_trial and not beats_chance(played, network):
            raise BadRequest(
                "the network does no better than chance on easy tactics in any layout that fits it "
                f"({', '.join(converted.other_layouts)}); say which it observes with --layout, "
                f"or give --rules if it doesn't play {played.line_name} in a row on {played}"
            )
        if tactics.better_layout and not force:
            raise _better_in(tactics.better_layout, used, tactics)
        new_best = rate_newcomer(stand_in, member)

        with _past_stopping(), failures_last() as saving:
            probation.admit(member, league)
            with saving():
                probation.copy_results(stand_in, league)
            described = dict(describe_member(league, id))
            reply = ImportReply(**described, tactics=tactics, new_best=new_best)
            print(as_json(reply) if json else _on_import(reply, played, used))


def _better_in(better: str, used: str, tactics: "Tactics") -> BadRequest:
    solved = tactics.other_layouts[better]
    return BadRequest(
        f"the network plays far better with --layout {better} than as {used} (it solves {solved} "
        f"of {tactics.positions} easy tactics, against {tactics.solved}); give that layout, or "
        f"add --force to keep {used}"
    )


@contextlib.contextmanager
def _past_stopping() -> Iterator[None]:
    """For the last moment, in which Ctrl-C would leave half an import."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _on_import(reply: "ImportReply", rules: "Rules", layout: str) -> str:
    tactics, half = reply.tactics, reply.tactics.positions // 2
    rated = "" if reply.elo is None else f", rated {round(reply.elo)} Elo"
    title = f" {reply.new_best} is now best." if reply.new_best else ""
    return (
        f"Imported {reply.id}{rated}.{title}\n"
        f"It plays {rules.line_name} in a row on {rules.columns} columns and {rules.rows} rows. "
        f"Its layout is {layout}. "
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
    rules: RulesFlag = None,
    force: Switch = False,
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
        The file to write. If it exists, it must be an earlier export.
    rules
        Whose best is meant, such as 8x7; 7x6 by default. Any other member has its own.
    force
        Replace whatever file is there.
    """
    from c4league.exchange.exporting import exported, is_export
    from c4league.exchange.schemas import ExportReply
    from c4league.runtime.files import is_stream, require_writable, write_atomically

    file = out if is_stream(out) else absolute(out.parent) / out.name
    require_writable(file, "--out")
    spec = options.resolve(member, rules=rules)
    if spec.member is None or spec.temperature or (spec.simulations and "@" in Path(member).name):
        raise BadRequest(
            f"export takes a member's id, with no search or temperature; not {spec.name}"
        )
    if absolute(file).is_relative_to(absolute(spec.member.folder)):
        raise BadRequest("--out is inside the member's own folder, which never changes")
    if not (force or is_stream(file) or not file.exists() or is_export(file.read_bytes())):
        raise BadRequest(
            f"--out: {out} is not an earlier export, or has been edited since; name another file, "
            "or add --force to replace it"
        )
    data = exported(spec.member, format)
    write_atomically(file, data)
    reply = ExportReply(
        id=spec.member.id, rules=spec.rules.name, format=format, out=str(file), bytes=len(data)
    )
    if json:
        print(as_json(reply))
    elif not is_stream(file):  # Not into a pipe that has just had the file itself.
        say(f"Exported {reply.id} to {file} ({len(data) / 1e6:.1f} MB).")
