"""The jobs' checks again in TF2, in a process of their own: the tests' RLlib has no TensorFlow."""

import sys
from pathlib import Path

from c4league import cluster, frameworks, startup

startup.collect_garbage_seldom()
frameworks.import_rllib(tensorflow=True)

from tests.released import support, test_runs  # noqa: E402
from tests.training import (  # noqa: E402
    test_central_critic,
    test_command,
    test_league_callback,
    test_restored,
    test_resume,
    test_shared_weights,
)

with cluster.connect(cpus=2, tensorflow=True):
    folder = Path(sys.argv[1])
    test_command.check_ppo_trains_in_tf2_against_a_torch_member(folder)
    for release in support.RELEASES:
        test_runs.check_a_league_run_resumes(folder / release, release, "tf2")
    test_league_callback.check_the_pool_reads_the_weights_that_rllib_would_load("tf2")
    test_restored.check_the_opponent_stays_frozen(folder, opponent=None, framework="tf2")
    test_central_critic.check_who_sees_the_partner(folder, "tf2")
    test_resume.check_keras_keeps_its_moments(folder)
    test_shared_weights.check_only_the_first_layer_is_shared(folder, "tf2")
