import json
import subprocess
import sys

KAGGLE = """
import json, random, sys
from kaggle_environments import evaluate

random.seed(0)
first = evaluate("connectx", [sys.argv[1], "negamax"], num_episodes=2)
second = evaluate("connectx", ["negamax", sys.argv[1]], num_episodes=2)
print(json.dumps([game[0] for game in first] + [game[1] for game in second]))
"""


def test_best_beats_negamax_in_kaggles_own_runner(client):
    command = [sys.executable, "-c", KAGGLE, f"{client.base_url}/v1/connectx/best"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert json.loads(output.splitlines()[-1]) == [1] * 4


def test_an_agent_at_an_address_plays_as_it_does_here(client, cli, tmp_path):
    def games(agent):
        result = cli("match", agent, "best@3", "--games", 6, "--records", "games", "--json").json
        assert result["forfeits"] == {"a": 0, "b": 0}
        return [json.loads(line)["moves"] for line in (tmp_path / "games").read_text().splitlines()]

    address = f"{client.base_url}/v1/connectx/best@20"
    remote = games(address)
    assert not (tmp_path / "checkpoints").exists()  # An address may mean another agent tomorrow.
    assert remote == games("best@20")
    wrong = cli("match", f"{client.base_url}/v1/connectx/nobody", "random")
    assert (wrong.status, "status 404" in wrong.err) == (1, True)


def test_the_configuration_gives_the_rules(client):
    def ask(agent, board, **configuration):
        body = {"state": {"observation": {"board": board}}, "configuration": configuration}
        return client.post(f"/v1/connectx/{agent}", json=body).json()

    two_each = [0] * 8 + [2, 2, 0, 0] + [1, 1, 0, 0]
    assert ask("mcts-200", two_each, rows=4, columns=4, inarow=3) == {"action": 2}
    assert ask("random", [0] * 42, rows=7, columns=6, inarow=4)["action"] in range(6)
    assert ask("small-v1", [0] * 20) == ask("small-v1", [0] * 20, rows=4, columns=5)
    assert "5x4, but the request is for 7x6" in ask("small-v1", [], rows=6)["error"]["message"]
    for rows in (10, "6", [6], None):
        assert ask("random", [], rows=rows)["error"]["field"] == "configuration.rows"
