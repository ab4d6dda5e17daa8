import numpy as np
import pytest

import c4league
from c4league.game.observation import legal_moves, to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.checkpoint import load_policy
from c4league.league.store import League
from tests.support import bundled_league, live_positions
from tests.training.support import restored_run, resumed_from


def check_the_opponent_stays_frozen(folder, opponent, framework):
    league = League.open(folder / "league")
    run = restored_run(league, name="sac", iterations=1, opponent=opponent)
    expected = load_policy(run.opponent).get_weights()
    trainer = run.trainer(run.config().reporting(min_sample_timesteps_per_iteration=1200))
    algorithm = trainer.algorithm

    def check_every_runner():
        found = algorithm.env_runner_group.foreach_env_runner(
            lambda runner: (
                runner.get_policy("opponent").framework,
                runner.get_policy("opponent").get_weights(),
            )
        )
        np.testing.assert_equal(found, [(framework, expected)] * 2)

    check_every_runner()
    before = {
        name: array.copy() for name, array in algorithm.get_policy("main").get_weights().items()
    }
    line = trainer.step().line
    check_every_runner()
    after = algorithm.get_policy("main").get_weights()
    assert not np.array_equal(
        before["action_model.policy.0.weight"], after["action_model.policy.0.weight"]
    )

    # The buffer still holds all of main's moves, those of the warm-up too.
    steps = algorithm.local_replay_buffer.replay_buffers["main"]._storage
    assert len(steps) > 500
    assert all(step["obs"][0, legal_moves(USUAL)][step["actions"][0]] for step in steps)
    seats = [sum(tally.values()) for tally in line["results"][run.opponent.id].values()]
    assert abs(seats[0] - seats[1]) <= 5
    assert line["published"] == "sac-v1"

    if framework == "torch":
        with resumed_from(trainer) as resumed:
            main = resumed.algorithm.get_policy("main")
            target = main.target_models[main.model].state_dict()
            assert all(target[name].equal(array) for name, array in main.model.state_dict().items())
            np.testing.assert_equal(main.get_weights(), after)
            assert len(resumed.algorithm.local_replay_buffer) == len(algorithm.local_replay_buffer)
    algorithm.stop()


@pytest.mark.usefixtures("ray_address")
def test_a_torch_opponent_stays_frozen_and_the_sac_member_plays(tmp_path):
    check_the_opponent_stays_frozen(tmp_path, "ppo-v1", "torch")
    player, positions = c4league.load_agent("sac-v1", tmp_path / "league"), live_positions(100)
    policy = load_policy(player.spec.member)
    actions = policy.compute_actions(to_observations(USUAL, as_boards(positions)), explore=False)[0]
    assert type(policy).__name__ == "SACTorchPolicy"
    assert [reply.action for reply in player.answer(positions)] == actions.tolist()
    assert player.move("44").value is None


def test_a_sac_member_is_bundled():
    assert "sac" in {member.card.algorithm for member in bundled_league().members()}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--opponent", "negamax-2"], "takes a member"),
        (["--opponent", "best@100"], "takes a member"),
        (["--no-bundled"], "name an --opponent"),
        (["--train_iteration", 0], "--iterations must be 1 or more"),
        (["--train_iteration", 2, "--iterations", 3], "another name"),
    ],
)
def test_bad_flags_are_refused(cli, flags, cause):
    assert cause in cli("train", "restored-opponent", *flags).refusal
