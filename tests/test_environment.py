"""The Gymnasium environment, held to OpenSpiel's rules and to Gymnasium's checker."""

import gc
import re

import gymnasium
import numpy as np
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import c4league
from c4league.agents.baselines import RandomAgent
from c4league.envs import ConnectFourEnv, ConnectFourVectorEnv
from c4league.errors import BadRequest, GameOver
from c4league.game.rules import Rules, read_rules
from c4league.nets.inputs import PUBLIC_LAYOUTS
from c4league.runtime import frameworks
from tests.support import ROOT, publish_untrained

ID = "c4league.envs:ConnectFour-v0"


def rightmost(game):
    return game.legal_columns[-1]


def steps(envs, count, seed=0):
    generator = np.random.default_rng(0)
    envs.reset(seed=seed)
    for _ in range(count):
        yield envs.step(
            (
                generator.random((envs.num_envs, envs.single_action_space.n)) + envs.action_masks()
            ).argmax(1)
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", PUBLIC_LAYOUTS)
def test_it_passes_gymnasiums_checker(layout):
    check_env(gymnasium.make(ID, opponent=["random", "negamax-2"], layout=layout).unwrapped)


@pytest.mark.parametrize(
    ("name", "opening"), [("7x6", 0), ("7x6", 4), ("7x6", 20), ("8x7", 20), ("4x4", 7)]
)
def test_each_finished_game_is_open_spiels_with_its_reward_and_observation(name, opening):
    board, opponents = read_rules(name), ["random", "negamax-1"]
    envs = gymnasium.make_vec(ID, 32, rules=name, opponent=opponents, opening=opening)
    rules, kinds = pyspiel.load_game(board.open_spiel), set()
    for observations, rewards, ended, cut_short, infos in steps(envs, 60):
        assert observations in envs.observation_space
        assert not np.concatenate([rewards[~ended], cut_short, infos["illegal_move"]]).any()
        discs = observations[:, : 2 * board.cells].sum(axis=1)
        assert (discs % 2 == infos["mark"] - 1)[~ended].all()
        for game in np.flatnonzero(ended):
            state = rules.new_initial_state()
            for column in infos["moves"][game]:
                state.apply_action(int(column) - 1)
            assert state.is_terminal()
            assert rewards[game] == state.returns()[infos["mark"][game] - 1]
            assert observations[game].tolist() == state.observation_tensor(0)
            kinds.add((infos["opponent"][game], infos["mark"][game]))
    assert kinds == {(name, mark) for name in ("random", "negamax-1") for mark in (1, 2)}


def test_a_seed_repeats_the_games_and_the_openings_vary():
    envs = gymnasium.make_vec(ID, 64, opponent="random")
    first, again, other = (list(steps(envs, 12, seed)) for seed in (1, 1, 2))
    assert data_equivalence(first, again, exact=True)
    assert not data_equivalence(first, other)
    assert len(np.unique(envs.reset(seed=list(range(64)))[0], axis=0)) > 30
    for seeds, same in (([None] * 64, False), ([1] + [None] * 63, True)):
        assert data_equivalence(envs.reset(seed=seeds), envs.reset(seed=seeds)) == same


def test_the_opponent_gets_one_batch_a_step(monkeypatch):
    sizes, evaluate = [], RandomAgent.evaluate
    monkeypatch.setattr(
        RandomAgent, "evaluate", lambda s, b, seeds: sizes.append(len(b)) or evaluate(s, b, seeds)
    )
    envs = gymnasium.make_vec(ID, 64, opponent=["random", "RANDOM"], seat="second", opening=0)
    list(steps(envs, 30))
    assert (len(sizes), sizes[0]) == (31, 64)


def test_a_member_plays_the_moves_that_it_gives_alone():
    member = c4league.load_agent("starter-v98@0")
    envs = gymnasium.make_vec(ID, 16, opponent=member, seat="first", opening=0)
    games = {game for *_, infos in steps(envs, 20) for game in infos.get("moves", ()) if game}
    replies = {game[:ply]: int(game[ply]) for game in games for ply in range(1, len(game), 2)}
    assert len(replies) > 50
    assert [reply.column for reply in member.move_many(replies)] == list(replies.values())


def test_a_win_is_seen_from_the_learners_side_and_a_full_column_loses():
    env = gymnasium.make(
        ID, opponent=rightmost, layout="signed", seat="first", opening=0, render_mode="ansi"
    )
    env.reset()
    *_, (board, reward, ended, _, info) = (env.step(0) for _ in range(4))
    assert (reward, ended, info["moves"]) == (1, True, "1717171")
    assert (board[:, 0].tolist(), board[:, 6].sum()) == ([0, 0, 1, 1, 1, 1], -3)
    assert env.render().splitlines()[-1] == "x.....o"
    with pytest.raises(GameOver, match="reset"):
        env.step(0)
    env.reset()
    for _ in range(3):
        env.step(np.array(6))
    assert env.unwrapped.action_masks().tolist() == [True] * 6 + [False]
    _, reward, ended, _, info = env.step(6)
    assert (reward, ended, info["illegal_move"]) == (-1, True, True)


def test_shapes_and_pictures_follow_a_board_of_two_words():
    options = {"layout": "signed", "seat": "first", "opening": 0, "render_mode": "rgb_array"}
    env = gymnasium.make(ID, rules="9x9x6", opponent=lambda game: 1, **options)
    env.reset()
    *_, (board, reward, ended, _, _) = (env.step(8) for _ in range(6))
    assert (reward, ended, board.shape, env.action_space.n) == (1, True, (9, 9), 9)
    assert (board[:, 8].sum(), board[:, 0].sum(), env.render().shape) == (6, -5, (432, 432, 3))


def test_a_member_implies_the_rules(league):
    options = {"opponent": ["random", publish_untrained(league, rules=Rules(5, 4)).id]}
    options["league"] = league.folder
    check_env(env := gymnasium.make(ID, **options).unwrapped)
    assert (env.observation_space.shape, env.action_space.n) == ((60,), 5)
    for wrong, cause in (
        ({"rules": "7x6"}, "7x6, but toy-v1 is for 5x4"),
        ({"opening": 10}, "0 to 9"),
    ):
        with pytest.raises(BadRequest, match=cause):
            ConnectFourEnv(options | wrong)


def test_an_opponents_forfeit_is_the_learners_win():
    env = gymnasium.make(ID, opponent=lambda game: 9)
    for seed in range(5):
        env.reset(seed=seed)
        _, reward, ended, _, info = env.step(3)
        assert (reward, ended, "returned 9" in info["forfeit"]) == (1, True, True)
    with pytest.raises(c4league.errors.AgentFailed, match="keeps forfeiting"):
        gymnasium.make(ID, opponent=lambda game: 9, seat="second", opening=0).reset()


# Such as a second failure, when the half-built one is dropped. Earlier tests leave open files.
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@pytest.mark.parametrize("kind", [ConnectFourEnv, ConnectFourVectorEnv])
def test_a_bad_option_is_named(kind):
    wrong = {"layout": "chess", "seat": 0, "opening": 21, "opponent": [], "oponent": "random"}
    wrong |= {"render_mode": "film", "autoreset_mode": "Soon", "league": "no-such-folder"}
    wrong |= {"rules": "10x10"}
    for name, value in wrong.items():
        with pytest.raises(BadRequest, match=name):
            kind(**{"opponent": "random", name: value})
    gc.collect()


def test_the_options_may_be_one_dictionary():
    config = {"opponent": "random", "layout": "kaggle"}
    observation, info = ConnectFourEnv(config).reset()
    assert (observation.shape, info["opponent"]) == ((42,), "random")
    assert ConnectFourVectorEnv(config | {"num_envs": 3}).reset()[0].shape == (3, 42)
    with pytest.raises(BadRequest, match="keywords or a dictionary"):
        ConnectFourEnv("random")


@pytest.mark.slow
def test_the_examples_of_the_docs_run_and_rllib_plays_in_it(capsys):
    frameworks.import_rllib()
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

    page, names = (ROOT / "docs/environment.md").read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert c4league.position(capsys.readouterr().out.split()[2]).status != "playing"
    batched = names["config"].copy().environment(ConnectFourVectorEnv)
    batched.env_runners(num_envs_per_env_runner=4, gym_env_vectorize_mode="vector_entry_point")
    for config in (names["config"], batched):
        for episode in SingleAgentEnvRunner(config=config).sample(num_episodes=2):
            assert episode.get_observations(-1).shape == (42,)
            assert (episode.is_terminated, episode.get_infos(-1)["opponent"]) == (True, "random")


def assert_same_where_present(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in (name for name in theirs if name[0] != "_"):
        assert ours[f"_{name}"].tolist() == (present := theirs[f"_{name}"]).tolist()
        if name == "final_info":
            assert_same_where_present(ours[name], theirs[name])
        else:
            assert data_equivalence(ours[name][present], theirs[name][present], exact=True), name


@pytest.mark.parametrize("mode", gymnasium.vector.AutoresetMode)
def test_each_autoreset_mode_is_that_of_gymnasiums_own_vector(mode):
    def fickle(game):
        return 9 if game.moves == "1" else rightmost(game)

    options = {"opponent": fickle, "seat": "first", "opening": 0, "layout": "signed"}
    ours = gymnasium.make_vec(ID, 4, autoreset_mode=mode.value, **options)
    theirs = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] == mode

    def both(call):
        (*mine, my_infos), (*expected, infos) = call(ours), call(theirs)
        assert data_equivalence(mine, expected, exact=True)
        assert_same_where_present(my_infos, infos)
        return mine

    both(lambda envs: envs.reset(seed=[None] * 4))
    for actions in np.random.default_rng(0).choice([0, 1, 6], (40, 4)):
        ended = both(lambda envs, actions=actions: envs.step(actions))[2]
        if mode.value == "Disabled" and ended.any():
            with pytest.raises(GameOver, match="reset_mask"):
                ours.step(actions)
            both(lambda envs, ended=ended: envs.reset(options={"reset_mask": ended}))


@pytest.mark.parametrize("actions", [[0, 7], [0, -1], [0.5, 1], [1]])
def test_a_bad_action_is_refused(actions):
    envs = gymnasium.make_vec(ID, 2, opponent="random")
    envs.reset()
    with pytest.raises(BadRequest, match="action"):
        envs.step(actions)
