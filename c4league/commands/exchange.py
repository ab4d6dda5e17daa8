"""`import` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag, Switch
from c4league.commands.output import print_table, progress_bar, say, say_new_best
from c4league.commands.saving import failures_last
from c4league.errors import BadRequest
from c4league.runtime.files import absolute
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.exchange.schemas import ImportReply, RunImportReply


def import_(
    path: Path,
    /,
    *,
    id: str,
    all: Switch = False,
    trust: Switch = False,
    rules: RulesFlag = None,
    policy: str | None = None,
    layout: str | None = None,
    force: Switch = False,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Bring in an ONNX network, RLlib's checkpoints, or another league's member.

    Parameters
    ----------
    path
        A .onnx file; or the folder of a member, a policy, an RLModule, a checkpoint, or a Tune
        trial or experiment.
    id
        The new member's id; with --all, the name of the run.
    all
        Bring in every checkpoint, and the frozen opponents in each, as ID-v1, ID-v2 and so on. A
        repeat adds only what is new.
    trust
        Needed for a checkpoint, because opening one can run any code that its maker put in it.
    rules
        What the network was trained for, such as 8x7 or 9x6x5. Our own exports and checkpoints
        say so themselves; any other is 7x6 by default.
    policy
        Which one, where a checkpoint has several.
    layout
        What the network observes: open-spiel, open-spiel-old, kaggle, pettingzoo or signed; or its
        parts, as in planes=opponent+empty+mover,channels=last,start=bottom,value=first. By
        default, an ONNX file's is found by trying, and a checkpoint's is open-spiel.
    force
        Keep the layout even though the network does far better in another, or its value is misread.
    """
    from c4league.exchange.importing.locate import folder_of, is_member, is_onnx, locate_state
    from c4league.game.rules import rules_if_given
    from c4league.nets.encodings import read_layout

    given = rules_if_given(rules)
    layout = None if layout is None else str(read_layout(layout))
    league = options.open_for_writing()
    if not all:
        league.require_unused(id)
    member = not is_onnx(path) and is_member(folder_of(absolute(path)))
    if member or is_onnx(path):
        if all or policy is not None:
            what = "a member" if member else "an ONNX file"
            flag = "--all" if all else "--policy"
            raise BadRequest(f"{flag} is for checkpoints; {what} holds one network")
        if member and layout:
            raise BadRequest("a member knows its own layout, and takes no --layout")
        # An ONNX file's data is beside it, even if it is a link.
        source = folder_of(absolute(path)) if member else absolute(path.parent) / path.name
    else:
        source = folder_of(absolute(path)) if all else locate_state(absolute(path), policy)
        if not trust:
            raise BadRequest(
                "a checkpoint is a pickle, and opening one runs any code that its maker put in "
                "it; add --trust if you would run a program from that source"
            )

    from c4league.exchange.importing import joining

    with failures_last() as saving:
        if all:
            run = joining.import_all(
                league,
                source,
                id,
                rules=given,
                layout=layout,
                policy=policy,
                force=force,
                saving=saving,
                progress=progress_bar,
            )
            if json:
                print(as_json(run))
            else:
                _say_run(run)
            return
        if member:
            newcomer = joining.from_another_league(source, given)
        else:
            from c4league.exchange.importing.convert import convert

            newcomer = convert(given, source, layout)
        reply = joining.import_one(league, newcomer, id, force, saving)
        if json:
            print(as_json(reply))
        else:
            _say_member(reply)


def _say_member(reply: "ImportReply") -> None:
    from c4league.game.rules import read_rules

    rules, tactics, half = read_rules(reply.rules), reply.tactics, reply.tactics.positions // 2
    rated = "" if reply.elo is None else f", rated {round(reply.elo)} Elo"
    title = f" {reply.new_best} is now best." if reply.new_best else ""
    layout = f"Its layout is {reply.imported['layout']}. " if reply.imported else ""
    say(f"Imported {reply.id}{rated}.{title}")
    say(
        f"It plays {rules.line_name} in a row on {rules.columns} columns and {rules.rows} rows. "
        f"{layout}On easy tactics, it takes {tactics.wins_taken} of {half} wins in one and makes "
        f"{tactics.threats_blocked} of {half} forced blocks; random play gets about "
        f"{tactics.by_chance // 2} of each."
    )
    for doubt in reply.doubts:
        say(doubt)


def _say_run(reply: "RunImportReply") -> None:
    if reply.members:
        keys = ("trial", "checkpoint", "policy")
        rows = [
            [x.id, "" if x.elo is None else str(round(x.elo)), *(str(x.settings[k]) for k in keys)]
            for x in reply.members
        ]
        print_table(["Member", "Elo", *map(str.title, keys)], rows)
    for each in reply.skipped:
        say(f"Skipped {each.path}: {each.cause}.")
    before = f", which had {reply.already_in} of these already" if reply.already_in else ""
    say(f"Imported {len(reply.members)} into the run {reply.run}{before}.")
    for doubt in reply.doubts:
        say(doubt)
    say_new_best(reply.new_best)
    say(f"`c4league report {reply.run}` shows what it learnt.")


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
