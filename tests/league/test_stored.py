import subprocess
import sys

import numpy as np
import pytest

from c4league.game.position import as_boards
from c4league.league.checkpoint import load_network, read_network
from tests.support import bundled_league, live_positions

KINDS = ["starter-v98", "starter-sac-v2", "ppo-tf2-v3"]


@pytest.mark.parametrize("name", [*KINDS[:2], pytest.param(KINDS[2], marks=pytest.mark.slow)])
def test_a_network_read_from_its_file_is_the_one_that_rllib_loads(name):
    member, boards = bundled_league().member(name), as_boards(live_positions(100))
    np.testing.assert_equal(read_network(member)(boards), load_network(member)(boards))


def test_a_move_imports_no_framework(tmp_path):
    script = f"""
import sys, c4league.cli
assert not any(c4league.cli.main(["move", "44", "--agent", name + "@9"]) for name in {KINDS})
print({{"ray", "torch", "tensorflow", "onnx", "onnxruntime"}} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.endswith("set()\n")
