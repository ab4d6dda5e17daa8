"""What a league run chooses for a machine, which the tests stand in for by its two numbers."""

import itertools

import pytest

from c4league.runtime import cluster
from tests.support import publish_untrained
from tests.training.support import league_run


@pytest.fixture
def machine(monkeypatch):
    def choose(cores, gigabytes=128):
        monkeypatch.setattr(cluster, "cores", lambda: cores)
        monkeypatch.setattr(cluster, "memory", lambda: gigabytes << 30)

    return choose


def choices(run):
    return run.workers, run.learner_cores, run.batch_size, run.settings.min_games


@pytest.mark.parametrize(
    ("size", "flags", "expected"),
    [
        ((1,), {}, (1, 1, 1024, 1000)),
        ((2,), {}, (2, 1, 1024, 1000)),
        ((16,), {}, (11, 5, 4096, 5000)),
        ((16,), {"gpus": 1}, (15, 1, 4096, 7000)),
        ((16,), {"workers": 0}, (0, 1, 1024, 1000)),
        ((16,), {"batch_size": 256, "min_games": 9}, (11, 5, 256, 9)),
        ((16,), {"learner": "ppo", "gpus": 1}, (8, 1, 512, 1000)),
        ((64, 4), {"gpus": 1}, (4, 1, 2048, 2000)),
    ],
)
def test_a_run_fits_itself_to_the_machine(league, machine, size, flags, expected):
    machine(*size)
    assert choices(league_run(league, **flags)) == expected


def test_a_large_machines_batch_reaches_neither_an_exploiter_nor_a_members_heirs(league, machine):
    machine(16)
    member = publish_untrained(league, algorithm="search", settings={"batch_size": 4096})
    for flags in ({}, {"batch_size": 4096}):  # As its settings.toml would give it.
        assert league_run(league, exploiters=1, **flags).exploiter_of(member).batch_size == 1024
    assert league_run(league, exploiters=1, batch_size=64).exploiter_of(member).batch_size == 64
    assert league_run(league, exploit=member.id).batch_size == 1024
    machine(2)
    assert league_run(league, **{"from": member.id}).batch_size == 1024


def test_a_run_that_moves_to_another_machine_keeps_its_batch(league, machine):
    machine(16)
    first = league_run(league, gpus=1)
    first.begin()
    machine(2)
    assert choices(league_run(league, resume=True, gpus=0, workers=2)) == (
        2,
        1,
        *choices(first)[2:],
    )


@pytest.mark.parametrize(
    ("flags", "playing", "advice"),
    [
        ({"workers": 8}, 0.3, ["70% of the time", "with --gpus 1 or fewer --workers"]),
        ({"workers": 8, "gpus": 1}, 0.3, ["with fewer --workers"]),
        ({"workers": 8}, 0.6, []),
        ({"workers": 2}, 0.3, []),  # Their cores aren't idle, since the learner shares them.
        ({"workers": 8, "learner": "ppo"}, 0.3, []),
    ],
)
def test_it_says_once_that_its_workers_mostly_wait(league, flags, playing, advice):
    rest = {"playing_seconds": playing, "stalled": False, "exploitability": None}
    run, lines = league_run(league, **flags), [{"seconds": n} | rest for n in range(60)]
    said = [w for before, line in itertools.pairwise(lines) for w in run.remarks(line, before)]
    assert len(said) == bool(advice)
    assert all(words in said[0] for words in advice)
