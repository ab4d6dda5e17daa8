"""`alias`."""

from c4league.commands.options import DEFAULT_LEAGUE, Json, LeagueOptions, RulesFlag, Switch
from c4league.commands.output import say
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json


def alias(
    name: str | None = None,
    member: str | None = None,
    /,
    *,
    undo: Switch = False,
    remove: Switch = False,
    rules: RulesFlag = None,
    json: Json = False,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Point a name at a member. It works wherever an id does, and a running service follows it.

    Parameters
    ----------
    name
        The alias. With none, each is listed with its history.
    member
        An id, another alias, or best, as they are now.
    undo
        Move it back to the member before.
    remove
        End the alias.
    rules
        Whose best is meant, such as 8x7; 7x6 by default.
    """
    from c4league.names import aliasing

    changes = (member is not None) + undo + remove
    if changes > (name is not None):
        raise BadRequest("give an alias's name, with one of a member, --undo and --remove")
    league = options.open()
    if name is None:
        listed = aliasing.list_aliases(league)
        entries, reply = listed.aliases, as_json(listed)
    else:
        name, league = name.strip().lower(), options.open_for_writing() if changes else league
        if member is not None:
            aliasing.move_alias(league, name, aliasing.member_for(league, member, rules))
        elif changes:
            (aliasing.undo_alias if undo else aliasing.remove_alias)(league, name)
        entries = [aliasing.describe_alias(league, name)]
        reply = as_json(entries[0])
    if json:
        print(reply)
        return
    if not entries:
        say("The league has no aliases. `c4league alias NAME ID` makes one.")
    for entry in entries:
        problem = f", which can't play: {entry.problem}" if entry.problem else ""
        problem += ", which is retired" * (entry.id in league.retired())
        state = entry.id or ("unknown" if problem else "removed")
        say(f"{entry.name} is {'now ' * bool(changes)}{state}{problem}.")
        for move in () if changes else reversed(entry.history):
            when = move.moved[:19].replace("T", " ")
            say(f"  {when} UTC  {'back to ' * move.undo}{move.id or 'removed'}")
