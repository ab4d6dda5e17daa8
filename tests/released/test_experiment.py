"""An experiment that a release left with one run finished, and another stopped."""

from pathlib import Path

from tests.released.support import answers, assert_keeps, unpack

RUNS = Path("runs/experiments/study")


def test_its_finished_run_gives_the_report_that_it_gave(cli, tmp_path):
    unpack(tmp_path, "d78bbaa")
    now = cli("experiment", "study.toml", "--no-bundled", "--report-only", "--json").json
    (then,) = answers("d78bbaa")["experiment"]["variants"]
    assert_keeps(now["variants"][0], then, but={"member"})
    assert now["variants"][0]["seeds"][0]["other_code"]


def test_its_stopped_run_goes_on(cli, tmp_path, ray_address):
    def lines():
        return (RUNS / "stopped/stopped-s1/metrics.jsonl").read_text().splitlines()

    unpack(tmp_path, "d78bbaa")
    first = lines()[0]
    done = cli("experiment", "study.toml", "--no-bundled", "--address", ray_address, "--json")
    assert [variant["runs"] for variant in done.json["variants"]] == [1, 1]
    assert ("going on from" in done.err, lines()[0]) == (True, first)
