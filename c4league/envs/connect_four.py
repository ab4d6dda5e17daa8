"""Gymnasium's two interfaces to `Tables`, whose keywords both take: one game, and many."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from c4league.envs.tables import Tables
from c4league.errors import BadRequest, GameOver, quoted
from c4league.game.bitboard import COLUMNS, Flags, Floats, Ints
from c4league.game.position import Position

CELL_PIXELS = 48
_COLOURS = np.array([(255, 255, 255), (214, 48, 49), (253, 203, 10), (30, 80, 180)], np.uint8)
_RENDERING = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}


class ConnectFourEnv(gymnasium.Env):
    """A step is the learner's move and the reply. The one reward, at the end, is 1, 0 or -1."""

    metadata: ClassVar[dict[str, Any]] = _RENDERING

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._tables, self.render_mode = Tables(1, **options), render_mode
        self.observation_space, self.action_space = _spaces(self._tables)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        super().reset(seed=seed)
        self._tables.reset(self.np_random)
        return self._tables.observations()[0], self._info()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        tables = self._tables
        if tables.over[0]:
            raise GameOver("no game is going on; call reset()")
        tables.step(_checked(action, 1), self.np_random)
        reward, over = float(tables.rewards[0]), bool(tables.over[0])
        return tables.observations()[0], reward, over, False, self._info()

    def action_masks(self) -> Flags:
        """[7]: which actions are legal. MaskablePPO looks for this name."""
        return self._tables.masks()[0]

    def render(self) -> Any:
        return _rendered(self._tables, 0, self.render_mode)

    def close(self) -> None:
        self._tables.close()

    def _info(self) -> dict[str, Any]:
        tables = self._tables
        return {
            "action_mask": self.action_masks(),
            "mark": int(tables.marks[0]),
            "opponent": tables.opponents()[0],
            "illegal_move": bool(tables.illegal[0]),
            **({"moves": tables.moves(np.array([0]))[0]} if tables.over[0] else {}),
            **({"forfeit": tables.forfeits[0]} if tables.forfeits else {}),
        }


class ConnectFourVectorEnv(VectorEnv):
    """A game that has ended starts again in the next step, which ignores its action."""

    metadata: ClassVar[dict[str, Any]] = _RENDERING | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **options: Any) -> None:
        self._tables = Tables(num_envs, **options)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = _spaces(self._tables)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Floats, Any]:
        """The games share one generator, so a list of seeds makes one seed."""
        if options and "reset_mask" in options:
            raise BadRequest("reset_mask is not supported: each game starts again by itself")
        if np.ndim(seed):
            seed = int(np.random.SeedSequence(list(seed)).generate_state(1)[0])
        super().reset(seed=seed)
        self._tables.reset(self.np_random)
        return self._tables.observations(), self._infos()

    def step(self, actions: Any) -> tuple[Floats, np.ndarray, Flags, Flags, dict[str, Any]]:
        tables = self._tables
        tables.step(_checked(actions, self.num_envs), self.np_random)
        over, cut_short = tables.over.copy(), np.zeros(self.num_envs, np.bool_)
        return tables.observations(), tables.rewards.copy(), over, cut_short, self._infos()

    def action_masks(self) -> Flags:
        """[games, 7]: which actions are legal."""
        return self._tables.masks()

    def render(self) -> Any:
        return tuple(_rendered(self._tables, n, self.render_mode) for n in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._tables.close()

    def _infos(self) -> dict[str, Any]:
        """As Gymnasium joins them: `_NAME` says which games have `NAME`."""
        tables, count = self._tables, self.num_envs
        infos = {
            "action_mask": self.action_masks(),
            "mark": tables.marks.copy(),
            "opponent": tables.opponents(),
            "illegal_move": tables.illegal.copy(),
        }
        infos |= {f"_{name}": np.ones(count, np.bool_) for name in infos}
        ended, forfeits = np.flatnonzero(tables.over), tables.forfeits
        for name, games, texts in (
            ("moves", ended, tables.moves(ended)),
            ("forfeit", list(forfeits), list(forfeits.values())),
        ):
            if texts:
                infos[name], infos[f"_{name}"] = np.full(count, None), np.zeros(count, np.bool_)
                infos[name][games], infos[f"_{name}"][games] = texts, True
        return infos


def _spaces(tables: Tables) -> tuple[Any, Any]:
    layout = tables.layout
    observations = gymnasium.spaces.Box(layout.low, layout.high, layout.shape, np.float32)
    return observations, gymnasium.spaces.Discrete(COLUMNS)


def _checked(given: Any, count: int) -> Ints:
    actions = np.asarray(given).reshape(-1)
    if len(actions) != count:
        raise BadRequest(f"expected {count} actions, one for each game, not {len(actions)}")
    if actions.dtype.kind not in "iu":
        raise BadRequest(f"an action is a whole number from 0 to 6, not {quoted(given)}")
    if (wrong := (actions < 0) | (actions >= COLUMNS)).any():
        raise BadRequest(f"an action is a whole number from 0 to 6, not {actions[wrong][0]}")
    return actions.astype(np.int64)


def _rendered(tables: Tables, game: int, mode: str | None) -> Any:
    rows = Position(*tables.boards[game].tolist()).rows
    if mode == "ansi":
        return "".join("".join(".xo"[cell] for cell in row) + "\n" for row in rows)
    if mode != "rgb_array":
        return None
    across = np.linspace(-1, 1, CELL_PIXELS) ** 2
    hole = across[:, None] + across < 0.7
    return _COLOURS[np.block([[np.where(hole, cell, 3) for cell in row] for row in rows])]
