"""A few easy tactics, which show whether an imported network sees the board as it was taught to."""

import functools
import time
from collections.abc import Callable, Mapping

import numpy as np

from c4league.errors import AgentFailed
from c4league.exchange.schemas import Tactics
from c4league.game import bitboard
from c4league.game.bitboard import Boards, Ints
from c4league.game.games import Games
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import Network
from c4league.nets.encodings import NAMED, read_layout

OF_EACH_KIND = 200
FAR_MORE = 60  # Solved in another layout: over four standard errors of a difference.
ABOVE_CHANCE = 35  # Three and a half standard errors on the narrowest board; five at 7x6.
# Among hundreds of layouts, one suits even an untrained network a little.
UNNAMED_ABOVE_CHANCE = 70
HEATS, FINALISTS = (40, 120), 32  # Layouts are thinned out on that many tactics, down to that many.
GAMES, OPENING_MOVES = 400, 4  # Too few moves to end a game, or overfill a column, on any board.
AHEAD, FAR_AHEAD = 0.55, 0.6  # Shares of the points: two and four standard errors above half.
PLAYING_SECONDS = 30  # Of CPU time, after which a slow network starts no further match.


def try_tactics(rules: Rules, layout: str, networks: Mapping[str, Network]) -> Tactics:
    """`networks` is one network, as it plays in each layout that fits it."""
    right = _finalists(rules, networks, layout)
    own, solved = right[layout], {name: int(each.sum()) for name, each in right.items()}
    best = _winner(rules, networks, right, layout)
    is_better = best != layout and (
        solved[best] >= solved[layout] + FAR_MORE
        or _score(rules, networks[best], networks[layout]) > FAR_AHEAD
    )
    is_likelier = is_better or _is_ahead(right[best], own)
    shown = [name for name in right if name in NAMED or (is_likelier and name == best)]
    return Tactics(
        positions=len(own),
        solved=solved[layout],
        wins_taken=int(own[:OF_EACH_KIND].sum()),
        threats_blocked=int(own[OF_EACH_KIND:].sum()),
        by_chance=_by_chance(rules),
        other_layouts={name: solved[name] for name in shown if name != layout},
        likelier_layout=best if is_likelier else None,
        better_layout=best if is_better else None,
    )


def likeliest_layout(rules: Rules, networks: Mapping[str, Network]) -> str:
    """The first, unless another shows itself."""
    first = next(iter(networks))
    return _winner(rules, networks, _finalists(rules, networks, first), first)


def shortlist(rules: Rules, networks: Mapping[str, Network]) -> dict[str, int]:
    """The tactics solved in the first layout, and in those that may be the best."""
    right = _finalists(rules, networks, next(iter(networks)))
    return {name: int(each.sum()) for name, each in right.items()}


def beats_chance(rules: Rules, network: Network, layout: str = "open-spiel") -> bool:
    """A taste for the middle solves some too, so its moves are also tried on the wrong boards."""
    boards, actions = _positions(rules)
    chosen = _choices(rules, network, boards)
    blind = np.bincount(actions, minlength=rules.columns)[chosen].sum() / len(actions)
    return bool((chosen == actions).sum() >= max(_by_chance(rules), blind) + _margin(layout))


def _margin(layout: str) -> int:
    return ABOVE_CHANCE if read_layout(layout).name else UNNAMED_ABOVE_CHANCE


def _finalists(rules: Rules, networks: Mapping[str, Network], kept: str) -> dict[str, np.ndarray]:
    """The tactics that each solves: the named layouts, this one, and those that may be the best."""
    boards, actions = _positions(rules)
    left = list(networks)
    for size in HEATS if len(left) > len(NAMED) else ():
        rows = np.linspace(0, len(boards) - 1, size, dtype=int)
        solved = {
            x: (_choices(rules, networks[x], boards[rows]) == actions[rows]).sum() for x in left
        }
        floor = max(solved.values()) - FAR_MORE * size / len(boards) - size**0.5
        ranked = sorted(left, key=lambda x: -solved[x])[: max(FINALISTS, len(left) // 4)]
        left = [name for name in left if name in ranked and solved[name] >= floor]
    left = [name for name in networks if name in NAMED or name == kept or name in left]
    return {name: _choices(rules, networks[name], boards) == actions for name in left}


def _winner(
    rules: Rules, networks: Mapping[str, Network], right: Mapping[str, np.ndarray], default: str
) -> str:
    """Swapping the sides turns wins into blocks, so only games tell some layouts apart."""
    able = [x for x in right if right[x].sum() >= _by_chance(rules) + _margin(x)]
    if not (able := [name for name in able if beats_chance(rules, networks[name], name)]):
        return default
    most = max((right[name] for name in able), key=np.sum)
    close = [name for name in able if right[name].sum() > most.sum() - FAR_MORE]
    best = next(name for name in close if not _is_ahead(most, right[name]))  # The likeliest.
    ends = time.process_time() + PLAYING_SECONDS
    for rival in sorted(set(close) - {best}, key=lambda x: (-right[x].sum(), close.index(x))):
        needed = FAR_AHEAD if best in NAMED and rival not in NAMED else AHEAD
        if time.process_time() < ends and _score(rules, networks[rival], networks[best]) > needed:
            best = rival
    return best


def _is_ahead(one: np.ndarray, other: np.ndarray) -> bool:
    """By three standard errors, on the tactics where they differ."""
    return bool(one.sum() - other.sum() > 3 * (one != other).sum() ** 0.5)


def _by_chance(rules: Rules) -> int:
    legal = bitboard.legal_mask(rules, _positions(rules)[0])
    return round(float((1 / legal.sum(axis=1)).sum()))


def _choices(rules: Rules, network: Network, boards: Boards) -> Ints:
    try:
        return np.asarray(network(boards)[0].argmax(axis=1))
    except AgentFailed:  # It may give NaN for a layout that it never saw.
        return np.asarray(bitboard.legal_mask(rules, boards).argmax(axis=1))


def _score(rules: Rules, a: Network, b: Network) -> float:
    """A's share of the points, with each random opening played from both seats."""
    openings = bitboard.empty_boards(rules, GAMES // 2)
    generator = np.random.default_rng(0)
    for actions in generator.integers(rules.columns, size=(OPENING_MOVES, GAMES // 2)):
        openings = bitboard.after(rules, openings, actions)
    games, a_is_first = Games(rules, np.tile(openings, (2, 1))), np.arange(GAMES) < GAMES // 2

    def turn_of(network: Network) -> Callable[[Ints], None]:
        return lambda rows: games.play(rows, _choices(rules, network, games.boards[rows]))

    games.play_out((a_is_first, turn_of(a)), (~a_is_first, turn_of(b)))
    return float(games.half_points(a_is_first).mean() / 2)


@functools.cache
def _positions(rules: Rules, games: int = 250) -> tuple[Boards, Ints]:
    """Each has one right action: first the only wins at once, then the only blocks."""
    wins: list[tuple[int, int, int]] = []
    blocks: list[tuple[int, int, int]] = []
    boards = np.random.default_rng(0).permutation(sample_boards(rules, games))
    for mover, occupied in dict.fromkeys(bitboard.unpacked(rules, boards)):  # Small boards repeat.
        own = bitboard.winning_moves(rules, mover, occupied)
        cell = own or bitboard.winning_moves(rules, mover ^ occupied, occupied)
        if cell.bit_count() == 1:
            action = (cell.bit_length() - 1) // rules.stride
            (wins if own else blocks).append((mover, occupied, action))
    if min(len(wins), len(blocks)) < OF_EACH_KIND:  # A long line is seldom threatened by chance.
        return _positions(rules, 2 * games)
    chosen = wins[:OF_EACH_KIND] + blocks[:OF_EACH_KIND]
    return bitboard.packed(rules, (x[:2] for x in chosen)), np.array([x[2] for x in chosen])
