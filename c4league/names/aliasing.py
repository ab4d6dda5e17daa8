"""Moving an alias, which never comes to point at a member that can't play."""

from pydantic import BaseModel, Field

from c4league import limits
from c4league.agents.kinds import MemberSpec
from c4league.agents.player import load_player
from c4league.errors import BadRequest, LeagueError, quoted
from c4league.game.position import Position
from c4league.game.rules import one_set, rules_if_given
from c4league.league import aliases
from c4league.league.card import Member, require_name
from c4league.league.in_use import alone
from c4league.league.listing import problem_of
from c4league.league.store import League
from c4league.names.resolving import resolve

MOST_ALIASES = 64  # A service keeps each one's member loaded.


class PastMove(BaseModel):
    id: str | None = Field(description="Null where the alias was removed.")
    moved: str
    undo: bool


class AliasReply(BaseModel):
    name: str
    id: str | None = Field(description="Its member; null if it has been removed.")
    problem: str | None = Field(description="Why that member can't play, if it can't.")
    history: list[PastMove] = Field(description="The oldest first.")


class AliasesReply(BaseModel):
    aliases: list[AliasReply]


def member_for(league: League, text: str, rules: str | None) -> Member:
    spec = resolve(text, league, rules_if_given(rules))
    if not isinstance(spec, MemberSpec) or "@" in text or "~" in text:
        raise BadRequest(f"an alias takes a member, with no search or temperature; not {spec.name}")
    return spec.member


def move_alias(league: League, name: str, member: Member) -> None:
    require_name(name)
    if member.id in league.retired():
        raise BadRequest(f"{member.id} is retired; `c4league retire {member.id} --undo` ends that")
    _require_playable(member)
    with alone(league):
        if name not in aliases.alias_files(league.folder):
            league.require_unused(name)
        current = league.aliases()
        limits.require_within(len({name, *current}), MOST_ALIASES, "aliases")
        member.verify()  # It may just have been pruned.
        if present := current.get(name):
            one_set({f"the alias {name}": present.rules, member.id: member.rules})
        if member != present:  # Or an undo would go nowhere.
            aliases.record(league.folder, name, member)


def undo_alias(league: League, name: str) -> None:
    with alone(league):
        *earlier, _ = _trail(league, name)
        if not earlier:
            raise BadRequest(f"the alias {name} has no earlier member to go back to")
        _require_playable(member := league.member_meant(name, earlier[-1]))
        aliases.record(league.folder, name, member, undo=True)


def remove_alias(league: League, name: str) -> None:
    with alone(league):
        _trail(league, name)
        aliases.record(league.folder, name, None)


def describe_alias(league: League, name: str) -> AliasReply:
    if not (files := aliases.alias_files(league.folder).get(name)):
        raise _unknown(league, name)
    last = aliases.read_move(files[-1])
    try:
        problem = None if last and not last.id else problem_of(league.member_meant(name, last))
    except LeagueError as error:
        problem = error.message
    moves = filter(None, map(aliases.read_move, files))
    history = [PastMove(**move.model_dump(mode="json")) for move in moves]
    return AliasReply(name=name, id=last.id if last else None, problem=problem, history=history)


def list_aliases(league: League) -> AliasesReply:
    return AliasesReply(aliases=[describe_alias(league, name) for name in _names(league)])


def _names(league: League) -> list[str]:
    every = aliases.alias_files(league.folder)
    return sorted(name for name, files in every.items() if aliases.trail(files))


def _trail(league: League, name: str) -> list[aliases.AliasMove | None]:
    if not (moves := aliases.trail(aliases.alias_files(league.folder).get(name, []))):
        raise _unknown(league, name)
    return moves


def _unknown(league: League, name: str) -> BadRequest:
    known = ", ".join(_names(league)) or "none"
    return BadRequest(f"there is no alias {quoted(name)}; the league has {known}")


def _require_playable(member: Member) -> None:
    member.verify()  # Its network may be in memory from before its files went.
    load_player(MemberSpec(member)).answer([Position(member.rules)])
