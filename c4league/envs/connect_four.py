"""Gymnasium's two interfaces to `Tables`, whose keywords both take: one game, and many."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from c4league.envs.tables import Tables, require_among
from c4league.errors import BadRequest, GameOver, quoted
from c4league.game.bitboard import Flags, Floats, Ints
from c4league.game.position import as_positions

CELL_PIXELS = 48
_COLOURS = np.array([(255, 255, 255), (214, 48, 49), (253, 203, 10), (30, 80, 180)], np.uint8)
_RENDER_MODES = ["ansi", "rgb_array"]
_RENDERING = {"render_modes": _RENDER_MODES, "render_fps": 2}
_OPTIONS = list(inspect.signature(Tables).parameters)[1:]


class ConnectFourEnv(gymnasium.Env):
    """A step is the learner's move and the reply. The one reward, at the end, is 1, 0 or -1."""

    metadata: ClassVar[dict[str, Any]] = _RENDERING

    def __init__(self, config: Mapping[str, Any] | None = None, **options: Any) -> None:
        """RLlib gives the keywords as one dictionary."""
        options = _joined(config, options, "render_mode")
        self.render_mode = options.pop("render_mode", None)
        self._tables = Tables(1, **options)
        self.observation_space, self.action_space = _spaces(self._tables)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        super().reset(seed=seed)
        self._tables.reset(self.np_random, np.ones(1, np.bool_))
        return self._tables.observations()[0], self._info()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        tables = self._tables
        if tables.over[0]:
            raise GameOver("no game is going on; call reset()")
        tables.step(_checked(action, tables), self.np_random)
        reward, over = float(tables.rewards[0]), bool(tables.over[0])
        return tables.observations()[0], reward, over, False, self._info()

    def action_masks(self) -> Flags:
        """[columns]: which actions are legal. MaskablePPO looks for this name."""
        return self._tables.masks()[0]

    def render(self) -> Any:
        return _rendered(self._tables, 0, self.render_mode)

    def close(self) -> None:
        self._tables.close()

    def _info(self) -> dict[str, Any]:
        tables = self._tables
        return {
            "action_mask": self.action_masks().astype(np.int8),  # As `Space.sample` takes it.
            "mark": int(tables.marks[0]),
            "opponent": tables.opponents()[0],
            "illegal_move": bool(tables.illegal[0]),
            **({"moves": tables.moves(np.array([0]))[0]} if tables.over[0] else {}),
            **({"forfeit": tables.forfeits[0]} if tables.forfeits else {}),
        }


class ConnectFourVectorEnv(VectorEnv):
    """By default, a game that has ended starts again in the next step, which ignores its action."""

    metadata: dict[str, Any] = _RENDERING | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    closed = True  # Until it is built: Gymnasium closes whatever is dropped.

    def __init__(self, num_envs: int | Mapping[str, Any] = 1, **options: Any) -> None:
        """RLlib gives the keywords as one dictionary, with `num_envs` among them."""
        config = num_envs if isinstance(num_envs, Mapping) else {"num_envs": num_envs}
        options = _joined(config, options, "render_mode", "num_envs", "autoreset_mode")
        self.num_envs = count = options.pop("num_envs", 1)
        self.render_mode = options.pop("render_mode", None)
        mode = options.pop("autoreset_mode", AutoresetMode.NEXT_STEP)
        modes = [each.value for each in AutoresetMode]
        require_among("autoreset_mode", getattr(mode, "value", mode), modes)
        self.autoreset_mode = AutoresetMode(mode)
        self.metadata = _RENDERING | {"autoreset_mode": self.autoreset_mode}
        self._tables, self.closed = Tables(count, **options), False
        self._all = np.ones(count, np.bool_)
        self.single_observation_space, self.single_action_space = _spaces(self._tables)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Floats, Any]:
        """The games share one generator, so a list of seeds makes one seed."""
        chosen = np.asarray((options or {}).get("reset_mask", self._all))
        if (chosen.dtype, chosen.shape) != (np.bool_, self._all.shape):
            raise BadRequest(f"reset_mask is {self.num_envs} booleans, one for each game")
        if np.ndim(seed):
            given = [each for each in seed if each is not None]
            seed = int(np.random.SeedSequence(given).generate_state(1)[0]) if given else None
        super().reset(seed=seed)
        self._tables.reset(self.np_random, chosen)
        return self._tables.observations(), self._infos(chosen)

    def step(self, actions: Any) -> tuple[Floats, np.ndarray, Flags, Flags, dict[str, Any]]:
        tables, finals = self._tables, {}
        if self.autoreset_mode == AutoresetMode.DISABLED and tables.over.any():
            raise GameOver(f"game {tables.over.argmax()} is over; call reset() with a reset_mask")
        tables.step(_checked(actions, tables), self.np_random)
        rewards, over = tables.rewards, tables.over.copy()
        if self.autoreset_mode == AutoresetMode.SAME_STEP and over.any():
            finals = self._of_games("final_obs", np.flatnonzero(over), tables.observations()[over])
            finals |= {"final_info": self._infos(over), "_final_info": over.copy()}
            tables.reset(self.np_random, over)
        return tables.observations(), rewards, over, ~self._all, self._infos(self._all) | finals

    def action_masks(self) -> Flags:
        """[games, columns]: which actions are legal."""
        return self._tables.masks()

    def render(self) -> Any:
        return tuple(_rendered(self._tables, n, self.render_mode) for n in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._tables.close()

    def _infos(self, chosen: Flags) -> dict[str, Any]:
        """As Gymnasium joins them: `_NAME` says which games have `NAME`."""
        tables = self._tables
        infos = {
            "action_mask": self.action_masks().astype(np.int8),
            "mark": tables.marks.copy(),
            "opponent": tables.opponents(),
            "illegal_move": tables.illegal.copy(),
        }
        infos |= {f"_{name}": chosen.copy() for name in infos}
        ended = np.flatnonzero(tables.over & chosen)
        forfeits = {game: why for game, why in tables.forfeits.items() if chosen[game]}
        infos |= self._of_games("moves", ended, tables.moves(ended))
        return infos | self._of_games("forfeit", list(forfeits), forfeits.values())

    def _of_games(self, name: str, games: Any, values: Iterable[Any]) -> dict[str, Any]:
        """An entry that only these games have."""
        if not len(games):
            return {}
        entry, present = np.full(self.num_envs, None), ~self._all
        entry[games], present[games] = np.fromiter(values, object), True
        return {name: entry, f"_{name}": present}


def _joined(config: object, keywords: dict[str, Any], *others: str) -> dict[str, Any]:
    """The options, checked. `others` are the names that `Tables` doesn't take."""
    if not isinstance(config, Mapping | None):
        raise BadRequest(f"options are keywords or a dictionary, not {quoted(config)}")
    options = {**(config or {}), **keywords}
    for name in options:
        require_among("an option", name, [*_OPTIONS, *others])
    if options.get("render_mode") is not None:
        require_among("render_mode", options["render_mode"], _RENDER_MODES)
    return options


def _spaces(tables: Tables) -> tuple[Any, Any]:
    layout = tables.layout
    observations = gymnasium.spaces.Box(layout.low, layout.high, layout.shape, np.float32)
    return observations, gymnasium.spaces.Discrete(tables.rules.columns)


def _checked(given: Any, tables: Tables) -> Ints:
    actions, count, last = np.asarray(given).reshape(-1), len(tables.over), tables.rules.columns - 1
    if len(actions) != count:
        raise BadRequest(f"expected {count} actions, one for each game, not {len(actions)}")
    if actions.dtype.kind not in "iu":
        raise BadRequest(f"an action is a whole number from 0 to {last}, not {quoted(given)}")
    if (wrong := (actions < 0) | (actions > last)).any():
        raise BadRequest(f"an action is a whole number from 0 to {last}, not {actions[wrong][0]}")
    return actions.astype(np.int64)


def _rendered(tables: Tables, game: int, mode: str | None) -> Any:
    rows = as_positions(tables.rules, tables.boards[game : game + 1])[0].rows
    if mode == "ansi":
        return "".join("".join(".xo"[cell] for cell in row) + "\n" for row in rows)
    if mode != "rgb_array":
        return None
    across = np.linspace(-1, 1, CELL_PIXELS) ** 2
    hole = across[:, None] + across < 0.7
    return _COLOURS[np.block([[np.where(hole, cell, 3) for cell in row] for row in rows])]
