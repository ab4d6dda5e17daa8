"""A batch request: each position is read and answered in its own slot."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from pydantic_core import to_json

from c4league import limits
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import Player
from c4league.errors import LeagueError
from c4league.game.notation import clean_position
from c4league.game.position import Position
from c4league.game.rules import Rules, rules_if_given
from c4league.runtime.stopping import check_stop
from c4serve.api.bodies import BatchBody, BatchPosition, is_id
from c4serve.api.error_schema import ErrorReply
from c4serve.api.fields import validate
from c4serve.engine.batcher import answer_each
from c4serve.engine.moves import Moves

# Of a batch request at once. Its replies are then few enough for the garbage collector to skip.
POSITIONS_A_PART = 512

Count: TypeAlias = Callable[[AgentSpec, int], None]


async def serve_batch(moves: Moves, body: BatchBody, size: int) -> bytes:
    slots: list[Any] = body.positions
    limits.require_within(len(slots), limits.POSITIONS, "positions", "positions")
    if any(type(slot) is dict and ("agent" in slot or "rules" in slot) for slot in slots):
        return _joined(await _by_own_agents(moves, body, size))
    spec = await moves.loader.resolve(body.agent, body.rules)
    return await moves.in_lane(spec, len(slots), lambda p: answer_batch(p, body, moves.count), size)


def answer_batch(player: Player, body: BatchBody, count: Count = lambda *_: None) -> bytes:
    parts = _results(player, body.positions, body, count)
    return _joined([to_json(part)[1:-1] for part in parts])


def _joined(pieces: list[bytes]) -> bytes:
    return b'{"results":[%b]}' % b",".join(pieces)


async def _by_own_agents(moves: Moves, body: BatchBody, size: int) -> list[bytes]:
    """Each agent gets its positions as one batch. Only the request's own agent can fail it all."""
    slots: list[Any] = body.positions
    names = [(_text_in(slot, "agent"), _text_in(slot, "rules")) for slot in slots]
    own = set(names) - {(None, None)}
    limits.require_within(
        len(own), limits.AGENTS, "different agents, each with its rules,", "positions"
    )
    usual_rules = rules_if_given(body.rules)
    specs: dict[Any, AgentSpec | LeagueError] = {}
    # If positions bring their own rules, the request's agent needn't exist under the request's.
    if (None, None) in names or (body.agent is not None and all(r is None for _, r in own)):
        specs[None, None] = await moves.loader.resolve(body.agent, usual_rules)
    for agent, rules in own:
        try:
            specs[agent, rules] = await moves.loader.resolve(
                body.agent if agent is None else agent, usual_rules if rules is None else rules
            )
        except LeagueError as error:
            specs[agent, rules] = error
    rows: dict[AgentSpec | LeagueError, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        rows[specs[name]].append(row)

    pieces = [b""] * len(slots)

    def fill(agent: AgentSpec | LeagueError, player: Player | LeagueError) -> None:
        parts = _results(player, [slots[row] for row in rows[agent]], body, moves.count)
        for row, result in zip(rows[agent], (r for part in parts for r in part), strict=True):
            pieces[row] = to_json(result)

    await moves.with_each({agent: len(each) for agent, each in rows.items()}, fill, size)
    return pieces


def _text_in(slot: object, field: str) -> str | None:
    """Anything else there is refused when the slot is read."""
    given = slot.get(field) if type(slot) is dict else None
    return given if type(given) is str else None


def _results(
    player: Player | LeagueError, slots: Sequence[Any], body: BatchBody, count: Count
) -> Iterator[list[dict[str, Any]]]:
    for start in range(0, len(slots), POSITIONS_A_PART):
        part = slots[start : start + POSITIONS_A_PART]
        if isinstance(player, LeagueError):
            results = [_failed(player)] * len(part)
        else:
            read = [_read_slot(player.rules, fields, body.seed) for fields in part]
            live = [each for each in read if isinstance(each, tuple)]
            positions, seeds = zip(*live, strict=True) if live else ((), ())
            answers = answer_each(player, positions, body.temperature, seeds)
            count(player.spec, sum(type(answer) is dict for answer in answers))
            replies = (_failed(a) if isinstance(a, LeagueError) else a for a in answers)
            results = [next(replies) if isinstance(each, tuple) else each for each in read]
        yield [
            {"id": fields["id"], **result}
            if type(fields) is dict and "id" in fields and is_id(fields["id"])
            else result
            for fields, result in zip(part, results, strict=True)
        ]


def _read_slot(
    rules: Rules, fields: object, seed: int | None
) -> tuple[Position, int | None] | dict[str, Any]:
    """Its position and its seed, or its error."""
    check_stop()
    try:
        only_moves = fields.get("moves") if type(fields) is dict and len(fields) == 1 else None
        if (position := clean_position(rules, only_moves)) is None:
            slot = validate(fields, BatchPosition)
            position, seed = slot.position(rules), seed if slot.seed is None else slot.seed
        position.require_playing()
    except LeagueError as error:
        return _failed(error)
    return position, seed


def _failed(error: LeagueError) -> dict[str, Any]:
    return ErrorReply.of(error).model_dump()
