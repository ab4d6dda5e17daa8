"""`members` and `retire`."""

from typing import TYPE_CHECKING

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag
from c4league.commands.output import print_table, say, say_new_best
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.league.schemas import MemberReply

TRAINING_HEADINGS = ("learner", "framework", "games", "CPU min")


def members(
    *, rules: RulesFlag = None, json: Json = False, options: LeagueOptions = DEFAULT_LEAGUE
) -> None:
    """List the members for one set of rules, best first."""
    from c4league.league.listing import list_members, list_rules

    league, wanted = options.open(), options.implied_rules((), rules)
    reply = list_members(league, wanted)
    if json:
        print(as_json(reply))
        return
    others = [each.name for each in list_rules(league).rules if each.name != wanted.name]
    if not reply.members:
        which, flag = (f" for {wanted}", f" --rules {wanted}") if rules or others else ("", "")
        print(f"The league has no members{which}. `c4league train league{flag}` trains some.")
    else:
        print_table(
            ["member", "Elo", "95% interval", "from best", "95% interval", *TRAINING_HEADINGS],
            (
                [
                    member.name + (" (best)" if member.best else ""),
                    *_rating_cells(member),
                    member.algorithm,
                    member.framework,
                    f"{member.games:,}",
                    f"{member.cpu_seconds / 60:.1f}",
                ]
                for member in reply.members
            ),
        )
    if others:
        print(f"There are members for {', '.join(others)}: `--rules {others[0]}` lists them.")


def _rating_cells(member: "MemberReply") -> list[str]:
    from c4league.league.listing import interval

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
    from c4league.league.titles import best_id, record_move

    member_id = member.strip().lower()
    rules = options.implied_rules([member_id], None)
    before = best_id(options.open(), rules)
    note = retire_member(league := options.open_for_writing(), member_id)
    say(f"{member_id} is retired. To bring it back, delete {note}")
    say_new_best(record_move(league, rules, before))
