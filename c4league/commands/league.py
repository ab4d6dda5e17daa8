"""`members`, `retire` and `import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from c4league.commands.saving import failures_last
from c4league.errors import BadRequest
from c4league.files import absolute
from c4league.options import DEFAULT_LEAGUE, Json, LeagueOptions
from c4league.printable import as_json, printable

if TYPE_CHECKING:
    from c4league.schemas import MemberReply

TRAINING_HEADINGS = ("learner", "framework", "games", "CPU min")


def members(*, json: Json = False, options: LeagueOptions = DEFAULT_LEAGUE) -> None:
    """List the league, best first."""
    from c4league.commands.output import print_table
    from c4league.league.listing import list_members

    reply = list_members(options.open())
    if json:
        print(as_json(reply))
    elif not reply.members:
        print("The league has no members. `c4league train league` trains some.")
    else:
        print_table(
            ["member", "Elo", "95% interval", "from best", "95% interval", *TRAINING_HEADINGS],
            (
                [
                    member.id + (" (best)" if member.best else ""),
                    *_rating_cells(member),
                    member.algorithm,
                    member.framework,
                    f"{member.games:,}",
                    f"{member.cpu_seconds / 60:.1f}",
                ]
                for member in reply.members
            ),
        )


def _rating_cells(member: "MemberReply") -> list[str]:
    from c4league.commands.output import interval

    cells = []
    for name, unlinked in (("elo", "not linked to random"), ("elo_from_best", "-")):
        elo, *ends = (getattr(member, name + end) for end in ("", "_low", "_high", "_bound"))
        cells += ["-", unlinked] if elo is None else [str(round(elo)), interval(*ends)]
    return [*cells[:2], "0", "-"] if member.best else cells


def retire(member: str, /, *, options: LeagueOptions = DEFAULT_LEAGUE) -> None:
    """Keep a member and its results, but leave it out of lists, pools and best.

    Parameters
    ----------
    member
        Its id.
    """
    from c4league.arena.ladder import retire_member

    member_id = member.strip().lower()
    note = retire_member(options.open_for_writing(), member_id)
    print(printable(f"{member_id} is retired. To bring it back, delete {note}"))


def import_(
    path: Path,
    /,
    *,
    id: str,
    trust: Annotated[bool, Parameter(negative=())] = False,
    policy: str | None = None,
    layout: Literal["open-spiel", "open-spiel-old", "kaggle"] | None = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Bring in an outside RLlib checkpoint of PPO, SAC or DQN as a member.

    Parameters
    ----------
    path
        A policy folder, an algorithm checkpoint or a Tune trial's folder.
    id
        The new member's id.
    trust
        Needed, because opening a checkpoint can run any code that its maker put in it.
    policy
        Which one, where there are several.
    layout
        What the policy observes: open-spiel (the default), open-spiel-old (planes for the
        opponent, the observer and empty) or kaggle (42 cells of 0, 1 and 2, top row first).
    """
    from c4league.league.importing.locate import locate_state

    league = options.open_for_writing()
    league.require_unused(id)
    state_file = locate_state(absolute(path), policy)
    if not trust:
        raise BadRequest(
            "a checkpoint is a pickle, and opening one runs any code that its maker put in it; "
            "add --trust if you would run a program from that source"
        )

    from c4league.arena.ladder import rate_newcomer
    from c4league.league.importing.convert import import_member
    from c4league.league.listing import describe_member

    member = import_member(league, state_file, id, layout)
    with failures_last() as saving:
        with saving():
            rate_newcomer(league, member)
        reply = describe_member(league, id)
        rated = "" if reply.elo is None else f", rated {round(reply.elo)} Elo"
        print(as_json(reply) if json else f"Imported {id}{rated}.")
