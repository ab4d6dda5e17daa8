"""A tree search by the clock. This text is part of each Kaggle bot, so it stands alone.

A position is two integers: the discs of the player about to move, and all the discs. A cell is
bit STRIDE * column + row, counted from the bottom left. Values are for the player about to move.
"""

import math
import time
from typing import Any

import numpy as np

SECONDS = 2.0  # For a move, unless the configuration's actTimeout is less.
SHARE_OF_TIME = 0.75  # The rest is for a busy machine, and for the runner.
CLEAR_VISITS, CLEAR_SHARE = 1000, 0.95  # A move that has this many, and this share, is played.
MOST_LEAVES = 16  # For the network at a time.
EXPLORATION, FIRST_PLAY_PENALTY, PRIOR_TEMPERATURE, SHARPNESS = 1.5, 0.2, 1.2, 0.3

COLUMNS, ROWS, IN_A_ROW = 7, 6, 4  # Each export has its member's here.
RULES = {"rows": ROWS, "columns": COLUMNS, "inarow": IN_A_ROW}
STRIDE = ROWS + 1  # The spare row keeps a line from wrapping into the next column.
BOTTOM = sum(1 << STRIDE * column for column in range(COLUMNS))
FULL = BOTTOM * (2**ROWS - 1)
COLUMN_CELLS = [(2**ROWS - 1) << STRIDE * column for column in range(COLUMNS)]
BITS = np.arange(ROWS)[:, None] + STRIDE * np.arange(COLUMNS)  # Bottom row first.
KAGGLE_CELLS = [1 << bit for bit in BITS[::-1].ravel().tolist()]
# For each direction, and each share of a line's other discs that may lie before its empty cell.
SHIFTS = [
    [(step * count, step * (IN_A_ROW - count)) for count in range(1, IN_A_ROW)]
    for step in (1, STRIDE - 1, STRIDE, STRIDE + 1)
]


def threats(discs: int, occupied: int) -> int:
    """The empty cells that would complete a line."""
    cells = 0
    for shifts in SHIFTS:
        found = before = FULL
        for behind, ahead in shifts:
            before &= discs << behind
            found = found & discs >> ahead | before
        cells |= found
    return cells & (FULL ^ occupied)


def safe_cells(mover: int, occupied: int) -> int:
    """The playable cells after which the other side has no win in one."""
    playable, danger = (occupied + BOTTOM) & FULL, threats(mover ^ occupied, occupied)
    blocks = playable & danger
    return 0 if blocks & (blocks - 1) else (blocks or playable) & ~(danger >> 1)


def column_of(cells: int) -> int:
    return (cells.bit_length() - 1) // STRIDE


class Node:
    """A position in which the mover can't win at once. Its moves are the safe ones."""

    def __init__(self, mover: int, occupied: int, safe: int) -> None:
        self.mover, self.occupied, self.side = mover, occupied, bin(occupied).count("1") % 2
        self.cells = [safe & column for column in COLUMN_CELLS if safe & column]
        self.children: Any = [None] * len(self.cells)
        self.visits = [0] * len(self.cells)
        self.priors: Any = None  # Until the network has answered.
        self.proven = not safe
        self.estimate = self.value = 0.0 if safe or occupied == FULL else -1.0

    def worth(self, child: Any) -> float:
        return float(child.value if child.side == self.side else -child.value)

    def select(self) -> int:
        """By PUCT, among the moves not proven lost; -1 if all of them wait for the network."""
        bonus = EXPLORATION * math.sqrt(1 + sum(self.visits))
        tried = sum(self.priors[n] for n, visits in enumerate(self.visits) if visits)
        untried = self.value - FIRST_PLAY_PENALTY * math.sqrt(tried)
        best, highest = -1, -math.inf
        for n, child in enumerate(self.children):
            value = untried if child is None else self.worth(child)
            if child is not None and (value < 0 if child.proven else child.priors is None):
                continue
            priority = value + bonus * self.priors[n] / (1 + self.visits[n])
            if priority > highest:
                best, highest = n, priority
        return best

    def refresh(self) -> None:
        """Work out its value afresh, since other move orders may have changed its children."""
        total, weight, best_proven, all_proven = self.estimate, 1.0, -1.0, True
        for n, child in enumerate(self.children):
            if child is None or not (child.proven or child.priors):
                all_proven = False
                continue
            value, visits = self.worth(child), self.visits[n]
            if child.proven:
                best_proven = max(best_proven, value)
            else:
                all_proven = False
            if not (child.proven and value < 0):
                share = visits * (1 + SHARPNESS * (math.sqrt(visits) - 1))
                total, weight = total + share * value, weight + share
        self.proven = all_proven or best_proven > 0
        self.value = best_proven if self.proven else max(total / weight, best_proven)

    def ranking(self) -> Any:
        """For each move, best first: its proven result or else 0, its visits, prior and cell."""
        results = [self.worth(each) if each and each.proven else 0 for each in self.children]
        moves = [(results[n], self.visits[n], self.priors[n], c) for n, c in enumerate(self.cells)]
        return sorted(moves, reverse=True)


class Bot:
    def __init__(self, network: Any, loading_began: float) -> None:
        self.network = network
        self.nodes: Any = {}  # Kept between moves, with what has been proven.
        # Kaggle counts loading in the first move. Reading and compiling came before our clock.
        self.spent = 3 * (time.monotonic() - loading_began)

    def move(self, observation: Any, configuration: Any) -> int:
        began, self.spent = time.monotonic() - self.spent, 0.0
        board = observation["board"]
        given = {name: configuration.get(name, own) for name, own in RULES.items()}
        if given != RULES or len(board) != len(KAGGLE_CELLS):
            line = ("three", "four", "five", "six")[IN_A_ROW - 3]
            raise ValueError(
                f"this bot plays {line} in a row on {ROWS} rows and {COLUMNS} columns only; it was "
                f"given {given} and a board of {len(board)} cells"
            )
        seconds = min(SECONDS, configuration.get("actTimeout") or SECONDS)
        occupied = sum(KAGGLE_CELLS[n] for n, mark in enumerate(board) if mark)
        own = 1 + bin(occupied).count("1") % 2
        mover = sum(KAGGLE_CELLS[n] for n, mark in enumerate(board) if mark == own)
        return column_of(self.choose(mover, occupied, began + SHARE_OF_TIME * seconds))

    def choose(self, mover: int, occupied: int, deadline: float) -> int:
        playable, safe = (occupied + BOTTOM) & FULL, safe_cells(mover, occupied)
        wins = playable & threats(mover, occupied)
        if wins or not safe & (safe - 1):
            return wins or safe or playable & threats(mover ^ occupied, occupied) or playable
        self.nodes = {
            key: node for key, node in self.nodes.items() if node.occupied & occupied == occupied
        }
        root = self.nodes.setdefault(mover + occupied, Node(mover, occupied, safe))
        if root.priors is None:
            self.evaluate([root])
        began, done, leaves = time.monotonic(), 0, 1
        while not root.proven:
            before = time.monotonic()
            done += self.step(root, leaves)
            now = time.monotonic()
            left = deadline - now - 2 * (now - before)
            visits = [move[1] for move in root.ranking() if move[0] >= 0] + [0, 0]
            clear = visits[0] >= max(CLEAR_VISITS, CLEAR_SHARE * sum(visits))
            out_of_reach = (visits[0] - visits[1]) * (now - began) > done * left
            only_one = len(visits) == 3  # All other moves are proven lost.
            if left < 0 or clear or only_one or (out_of_reach and done > MOST_LEAVES):
                break
            leaves = min(2 * leaves, MOST_LEAVES) if now - before < left / 20 else leaves
        return int(root.ranking()[0][3])

    def step(self, root: Node, most_leaves: int) -> int:
        """Some simulations, whose new positions go to the network together. Returns how many."""
        waiting: Any = {}
        done = 0
        while len(waiting) < most_leaves and done < 4 * most_leaves and not root.proven:
            path, node = self.descend(root)
            if not node.proven and (node.priors or node in waiting):
                break
            done += 1
            for parent, index in path:
                parent.visits[index] += 1
            if node.proven:
                self.back_up(path)
            else:
                waiting[node] = path
        if waiting:
            self.evaluate(list(waiting))
        for path in waiting.values():
            self.back_up(path)
        return done

    def descend(self, node: Node) -> Any:
        path = []
        while node.priors and not node.proven:
            index = node.select()
            if index < 0:
                node.refresh()
                break
            path.append((node, index))
            node.children[index] = node.children[index] or self.after(node, node.cells[index])
            node = node.children[index]
        return path, node

    def after(self, node: Node, cell: int) -> Any:
        """Forced moves get no node: play them until somebody has a choice, or has none."""
        mover, occupied = node.mover, node.occupied
        while True:
            mover, occupied = mover ^ occupied, occupied | cell
            cell = safe_cells(mover, occupied)
            if cell == 0 or cell & (cell - 1):
                if mover + occupied not in self.nodes:
                    self.nodes[mover + occupied] = Node(mover, occupied, cell)
                return self.nodes[mover + occupied]

    def back_up(self, path: Any) -> None:
        for node, _ in reversed(path):
            node.refresh()

    def evaluate(self, nodes: Any) -> None:
        firsts = [node.mover ^ node.occupied if node.side else node.mover for node in nodes]
        planes = [
            (firsts[n], firsts[n] ^ x.occupied, FULL ^ x.occupied) for n, x in enumerate(nodes)
        ]
        data = b"".join(plane.to_bytes(16, "little") for each in planes for plane in each)
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        seen = bits.reshape(-1, 128)[:, BITS]
        logits, values = self.network(seen.reshape(len(nodes), -1).astype(np.float32))
        for n, row in enumerate(logits.tolist()):
            node = nodes[n]
            own = [row[column_of(cell)] for cell in node.cells]
            weights = [math.exp((logit - max(own)) / PRIOR_TEMPERATURE) for logit in own]
            node.priors = [weight / sum(weights) for weight in weights]
            node.estimate = node.value = float(values[n])
