"""`members` and `retire`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag, Switch
from c4league.commands.output import print_table, say, say_new_best
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.league.schemas import MemberReply
    from c4league.league.store import League

TRAINING_HEADINGS = ("learner", "framework", "games", "CPU min")


def members(
    *,
    rules: RulesFlag = None,
    latest: Switch = False,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """List the members for one set of rules, best first, and the entrants.

    Parameters
    ----------
    latest
        Leave out entrants' older versions.
    """
    from c4league.league.listing import list_members, list_rules

    league, wanted = options.open(), options.implied_rules((), rules)
    reply = list_members(league, wanted, latest=latest)
    if json:
        print(as_json(reply))
        return
    others = [each.name for each in list_rules(league).rules if each.name != wanted.name]
    if not reply.members:
        which, flag = (f" for {wanted}", f" --rules {wanted}") if rules or others else ("", "")
        print(f"The league has no members{which}. `c4league train league{flag}` trains some.")
    if trained := [member for member in reply.members if not member.entrant]:
        print_table(
            ["member", "Elo", "95% interval", "from best", "95% interval", *TRAINING_HEADINGS],
            (
                [
                    _labelled(member),
                    *_rating_cells(member),
                    member.algorithm,
                    member.framework,
                    f"{member.games:,}",
                    f"{member.cpu_seconds / 60:.1f}",
                ]
                for member in trained
            ),
        )
    if entrants := [member for member in reply.members if member.entrant]:
        print(end="\n" * bool(trained))
        print_entrants(entrants)
    if others:
        print(f"There are members for {', '.join(others)}: `--rules {others[0]}` lists them.")


def print_entrants(entrants: "list[MemberReply]") -> None:
    counted = ("wins", "draws", "losses", "forfeits")
    print_table(
        ["entrant", "Elo", "95% interval", *counted],
        (
            [_labelled(e), *_rating_cells(e)[:2], *(f"{getattr(e.entrant, n):,}" for n in counted)]
            for e in entrants
        ),
    )


def _labelled(member: "MemberReply") -> str:
    marks = [*["best"] * member.best, *member.aliases, *filter(None, [member.problem])]
    return f"{member.name} ({', '.join(marks)})" if marks else member.name


def _rating_cells(member: "MemberReply") -> list[str]:
    from c4league.league.listing import interval

    cells = []
    for name, unlinked in (("elo", "not linked to random"), ("elo_from_best", "-")):
        elo, *ends = (getattr(member, name + end) for end in ("", "_low", "_high", "_bound"))
        cells += ["-", unlinked] if elo is None else [str(round(elo)), interval(*ends)]
    return [*cells[:2], "0", "-"] if member.best else cells


def retire(
    member: str,
    /,
    *others: Annotated[str, Parameter(help="More of them.")],
    undo: Switch = False,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Keep members or entrants and their results, but leave them out of lists, pools and best.

    Parameters
    ----------
    member
        An id, or a pattern such as mine-v*.
    undo
        Bring them back.
    """
    from c4league.arena.ladder import retire_members
    from c4league.league.schemas import RetireReply
    from c4league.league.titles import best_id, record_move

    league = options.open()
    ids = list(dict.fromkeys(i for text in (member, *others) for i in _ids(league, text, undo)))
    boards = {each.rules for each in league.members(with_retired=True) if each.id in ids}
    before = {rules: best_id(league, rules) for rules in boards}
    writable = options.open_for_writing()
    if undo:
        for member_id in ids:
            writable.reinstate(member_id)
    else:
        retire_members(writable, ids)
    moves = (record_move(league, rules, holder) for rules, holder in before.items())
    new_best = sorted(filter(None, moves))
    if json:
        print(as_json(RetireReply(ids=ids, retired=not undo, new_best=[*new_best, None][0])))
        return
    subject = f"{', '.join(ids)} {'are' if ids[1:] else 'is'}"
    say(f"{subject} back." if undo else f"{subject} retired. The same with --undo ends that.")
    for name, meant in league.aliases().items():
        if meant.id in ids and not undo:
            say(f"The alias {name} still means {meant.id}.")
    for member_id in new_best:
        say_new_best(member_id)


def _ids(league: "League", text: str, undo: bool) -> list[str]:
    """A member whose card is damaged may be retired too."""
    from c4league.names.patterns import ids_matching, is_pattern

    retired = league.retired()
    ids = [*league.ids(), *league.entrant_ids()]
    ids.sort(key=lambda each: (each.rstrip("0123456789"), len(each), each))
    if is_pattern(name := text.strip().lower()):
        among = [each for each in ids if each in retired] if undo else ids
        return ids_matching(name, among, "retired member" if undo else "member")
    if name == "best":
        raise BadRequest("retire takes ids; `c4league members` shows which one is best")
    name = name if name in ids else league.member(name, field=None).id
    if undo and name not in retired:
        raise BadRequest(f"{name} is not retired")
    return [name]
