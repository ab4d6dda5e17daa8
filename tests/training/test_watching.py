import tomllib

import pytest
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

from tests.support import metrics

SETTINGS = """\ufeff# As an editor on Windows saves it.\r
name = "mine"\r
width = 16\r
blocks = 1\r
simulations = 4\r
Min_Games = 1\r
win-rate-threshold = 0\r
opponents = ["random", "negamax-1"]\r
no-bundled = true\r
workers = 0\r
iterations = 9\r
"""


def test_a_run_takes_a_settings_file_stores_what_it_used_and_draws_curves(
    cli, tmp_path, ray_address
):
    (tmp_path / "mine.toml").write_bytes(SETTINGS.encode())
    run = cli("train", "league", "--config", "mine.toml", "--iterations", 2, "--json").json
    assert run["members"] == ["mine-v1", "mine-v2"]
    stored = tmp_path / "runs" / "mine" / "settings.toml"
    used = tomllib.loads(stored.read_text())
    assert (used["iterations"], used["min-games"], used["learner"]) == (2, 1, "search")
    assert used["opponents"] == ["random", "negamax-1"]
    assert cli("train", "league", "--config", stored, "--resume", "--iterations", 3).status == 0

    board = EventMultiplexer().AddRunsFromDirectory(str(tmp_path / "runs")).Reload()
    lines = metrics(tmp_path, "mine")
    for tag, values in {
        "losses/policy_loss": [line["losses"]["policy_loss"] for line in lines],
        **{name: [line[name] for line in lines] for name in ("win_rate", "league_size", "elo")},
    }.items():
        points = board.Scalars("mine", tag)
        assert [point.step for point in points] == [1, 2, 3]
        assert [point.value for point in points] == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("minuets = 5", "the nearest: minutes"),
        ("minutes = ", "not TOML"),
        ('minutes = "long"', "long"),
        ('[name]\nfirst = "mine"', "nothing nested"),
        ("minutes = 0", "above 0"),
        ("min_games = 1\nmin-games = 2", "twice"),
    ],
)
def test_a_bad_settings_file_is_refused_with_its_cause(cli, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    assert cause in cli("train", "league", "--config", "bad.toml").refusal
