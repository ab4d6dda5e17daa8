"""The checks that need TF2, in a process of their own: the tests' RLlib has no TensorFlow."""

import contextlib
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import c4league
from c4league.runtime import cluster, frameworks, startup
from tests.league.stock_policies import POSITIONS, TF2_NAMES
from tests.released.support import each_release

pytestmark = pytest.mark.slow

_ray = contextlib.ExitStack()


def _start():
    startup.collect_garbage_seldom()
    frameworks.import_rllib(tensorflow=True)
    _ray.enter_context(cluster.connect(cpus=2, tensorflow=True))


def _stop():
    _ray.close()


def _call(name, *arguments):
    pkgutil.resolve_name(f"tests.{name}")(*arguments)


@pytest.fixture(scope="module")
def check():
    """By name, so that the process imports each check after TensorFlow."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start) as process:
        yield lambda *words: process.submit(_call, *words).result()
        process.submit(_stop).result()


def test_ppo_trains_against_a_torch_member(check, tmp_path):
    check("training.test_command:check_ppo_trains_in_tf2_against_a_torch_member", tmp_path)


@each_release
def test_a_released_run_resumes(check, tmp_path, release):
    check("released.test_runs:check_a_league_run_resumes", tmp_path, release, "tf2")


def test_the_pool_reads_the_weights_that_rllib_would_load(check):
    name = "check_the_pool_reads_the_weights_that_rllib_would_load"
    check(f"training.test_league_trainer:{name}", "tf2")


def test_the_restored_opponent_stays_frozen(check, tmp_path):
    check("training.test_restored:check_the_opponent_stays_frozen", tmp_path, None, "tf2")


def test_the_critic_sees_the_partners_action(check, tmp_path):
    check("training.test_central_critic:check_who_sees_the_partner", tmp_path, "tf2")


def test_keras_keeps_its_moments(check, tmp_path):
    check("training.test_resume:check_keras_keeps_its_moments", tmp_path)


def test_only_the_first_layer_is_shared(check, tmp_path):
    check("training.test_shared_weights:check_only_the_first_layer_is_shared", tmp_path, "tf2")


def test_imported_tf2_policies_keep_their_legal_moves(check, tmp_path):
    check("league.stock_policies:import_tf2_policies", tmp_path)
    for name in TF2_NAMES:
        player = c4league.load_agent(name, tmp_path / "checkpoints")
        moves = [reply.action for reply in player.answer(POSITIONS)]
        assert moves == np.load(tmp_path / f"{name}.npy").tolist()
        assert player.spec.member.card.imported.framework == "tf2"
