import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_the_jobs_keep_their_promises_in_tf2(tmp_path):
    command = [sys.executable, "-m", "tests.training.in_tensorflow", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
