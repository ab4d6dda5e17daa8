"""A few easy tactics, which show whether an imported network sees the board as it was taught to."""

import functools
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

OF_EACH_KIND = 200
FAR_MORE = 60  # Solved in another layout: over four standard errors of a difference.
ABOVE_CHANCE = 35  # Three and a half standard errors on the narrowest board; five at 7x6.
# Swapping the sides turns wins into blocks, so only games tell these two apart.
TWINS = {"open-spiel": "open-spiel-old", "open-spiel-old": "open-spiel"}
GAMES, OPENING_MOVES = 400, 4  # Too few moves to end a game, or overfill a column, on any board.
AHEAD, FAR_AHEAD = 0.55, 0.6  # Shares of the points: two and four standard errors above half.


def try_tactics(rules: Rules, layout: str, networks: Mapping[str, Network]) -> Tactics:
    """`networks` is one network, as it plays in each layout that fits it."""
    boards, _ = _positions(rules)
    right = _right(rules, networks[layout])
    others = {
        name: int(_right(rules, each).sum()) for name, each in networks.items() if name != layout
    }
    better = [name for name in others if others[name] >= right.sum() + FAR_MORE]
    twin = _close_twin(layout, others | {layout: int(right.sum())})
    if (
        twin
        and beats_chance(rules, networks[twin])
        and _score(rules, networks[twin], networks[layout]) > FAR_AHEAD
    ):
        better.append(twin)
    return Tactics(
        positions=len(boards),
        solved=int(right.sum()),
        wins_taken=int(right[:OF_EACH_KIND].sum()),
        threats_blocked=int(right[OF_EACH_KIND:].sum()),
        by_chance=_by_chance(rules),
        other_layouts=others,
        better_layout=max(better, key=others.__getitem__, default=None),
    )


def likeliest_layout(rules: Rules, networks: Mapping[str, Network]) -> str:
    solved = {name: int(_right(rules, each).sum()) for name, each in networks.items()}
    best = max(solved, key=solved.__getitem__)
    if not _close_twin(best, solved):
        return best
    usual, old = TWINS
    return old if _score(rules, networks[old], networks[usual]) > AHEAD else usual


def beats_chance(rules: Rules, network: Network) -> bool:
    """A taste for the middle solves some too, so its moves are also tried on the wrong boards."""
    boards, actions = _positions(rules)
    chosen = _choices(rules, network, boards)
    blind = (chosen[:, None] == actions).mean(axis=1).sum()
    return bool((chosen == actions).sum() >= max(_by_chance(rules), blind) + ABOVE_CHANCE)


def _by_chance(rules: Rules) -> int:
    legal = bitboard.legal_mask(rules, _positions(rules)[0])
    return round(float((1 / legal.sum(axis=1)).sum()))


def _close_twin(layout: str, solved: Mapping[str, int]) -> str | None:
    twin = TWINS.get(layout, "")
    return twin if twin in solved and abs(solved[twin] - solved[layout]) < FAR_MORE else None


def _right(rules: Rules, network: Network) -> np.ndarray:
    boards, actions = _positions(rules)
    return np.asarray(_choices(rules, network, boards) == actions)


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
