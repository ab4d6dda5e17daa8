"""`members` and `retire`."""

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
    member_id = member.strip().lower()
    note = options.open_for_writing().retire(member_id)
    print(f"{member_id} is retired. To bring it back, delete {note}")
