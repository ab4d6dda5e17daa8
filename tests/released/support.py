"""What the release 9ceb072 wrote and answered. `write.py` made the archive."""

import functools
import json
import tarfile
from pathlib import Path

import pytest

ARCHIVE = Path(__file__).with_name("9ceb072.tar.xz")
# The release's fit shrank these toward 0, so they have been corrected since.
RATINGS = {"elo", "elo_low", "elo_high"}


@functools.cache
def answers():
    with tarfile.open(ARCHIVE) as archive:
        return json.load(archive.extractfile("answers.json"))


def unpack(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_keeps(now, then, but=()):
    """Every field is still there with its value. New fields are welcome."""
    if isinstance(then, dict):
        assert set(then) <= set(now)
        for name in set(then) - set(but):
            assert_keeps(now[name], then[name], but)
    elif isinstance(then, list):
        assert len(now) == len(then)
        for new, old in zip(now, then, strict=True):
            assert_keeps(new, old, but)
    else:
        assert now == (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then)
