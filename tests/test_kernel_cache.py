import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

KERNEL = """
from numba import njit

from c4league.helpers import (
    answer,
)


@njit(cache=True)
def kernel():
    return answer()


print(kernel(), sum(kernel.stats.cache_hits.values()))
"""
HELPER = """
from numba import njit

from c4league import numbers
from c4league.runtime.kernel_cache import keep_cache_right

keep_cache_right()


@njit(cache=True)
def answer():
    return numbers.BASE + 1
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "c4league").mkdir()
    shutil.copytree(ROOT / "c4league" / "runtime", folder / "runtime")
    files = {"__init__": "", "kernel": KERNEL, "helpers": HELPER, "numbers": "BASE = 10"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def test_a_kernel_is_compiled_again_only_when_something_that_it_uses_has_changed(package):
    def answer_and_hits():
        command = [sys.executable, "-B", "-m", "c4league.kernel"]
        return subprocess.check_output(command, cwd=package.parent, text=True).split()

    assert answer_and_hits() == ["11", "0"]
    (package / "unrelated.py").write_text("BASE = 0")
    assert answer_and_hits() == ["11", "1"]
    (package / "helpers.py").write_text(HELPER.replace("+ 1", "+ 2"))
    assert answer_and_hits() == ["12", "0"]
    (package / "numbers.py").write_text("BASE = 20")
    assert answer_and_hits() == ["22", "0"]
