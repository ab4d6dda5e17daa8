"""`members`, `retire` and `import`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from c4league.errors import BadRequest
from c4league.files import absolute
from c4league.options import DEFAULT_LEAGUE, Json, LeagueOptions


def members(*, json: Json = False, options: LeagueOptions = DEFAULT_LEAGUE) -> None:
    """List the league, best first."""
    from c4league.commands.output import interval, print_table
    from c4league.league.listing import list_members

    reply = list_members(options.open())
    if json:
        print(reply.model_dump_json())
    elif not reply.members:
        print("The league has no members. `c4league train league` trains some.")
    else:
        print_table(
            ["member", "Elo", "95% interval", "learner", "framework", "games", "CPU min"],
            (
                [
                    member.id + (" (best)" if member.best else ""),
                    "-" if member.elo is None else str(round(member.elo)),
                    "not linked to random"
                    if member.elo_low is None or member.elo_high is None
                    else interval(member.elo_low, member.elo_high),
                    member.algorithm,
                    member.framework,
                    f"{member.games:,}",
                    f"{member.cpu_seconds / 60:.1f}",
                ]
                for member in reply.members
            ),
        )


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
    print(f"{member_id} is retired. To bring it back, delete {note}")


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

    rate_newcomer(league, import_member(league, state_file, id, layout))
    reply = describe_member(league, id)
    rated = "" if reply.elo is None else f", rated {round(reply.elo)} Elo"
    print(reply.model_dump_json() if json else f"Imported {id}{rated}.")
