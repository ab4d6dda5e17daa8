"""What each release wrote and answered. `write.py` made the archives."""

import functools
import json
import tarfile
from pathlib import Path

import pytest

RELEASES = ("9ceb072", "d78bbaa")
# The fit has been corrected since, and alpha-rank counts only clear wins.
RATINGS = {"alpha_rank"} | {
    f"{name}{end}" for name in ("elo", "elo_from_best") for end in ("", "_low", "_high")
}

each_release = pytest.mark.parametrize("release", RELEASES)


@functools.cache
def answers(release):
    with _archive(release) as archive:
        return json.load(archive.extractfile("answers.json"))


def unpack(folder, release="9ceb072"):
    with _archive(release) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4 on.
        archive.extractall(folder)
    return folder


def _archive(release):
    return tarfile.open(Path(__file__).with_name(f"{release}.tar.xz"))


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
