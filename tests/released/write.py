"""Have a release write the files that later releases must open, and note what it answered.

Run this with the release's own Python, in an empty folder with a neutral path such as /data, since
checkpoints keep their paths: `python write.py d78bbaa.tar.xz`. It suits the latest release; git has
the script that an earlier one ran.

To keep the archives small, each release had one change: all but 16 units of each 512-unit SAC layer
began at zero, where they stay.
"""

import json
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import httpx

import c4league
from c4league.cli import app
from c4league.runtime import frameworks

COMMAND = [sys.executable, "-m", "c4league"]
ONCE = "--workers 0 --iterations 1"
TINY = f"--width 16 --blocks 1 {ONCE}"
NET = """import torch


class Net(torch.nn.Module):
    layout = "signed"

    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(42, 8))

    def forward(self, observations):
        outputs = self.layers(observations)
        return outputs[:, :7], torch.tanh(outputs[:, 7])
"""
STUDY = """seeds = 1
cpu_minutes = 0.1
[shared]
width = 16
blocks = 1
simulations = 2
[measure]
games = 40
[variants.finished]
"""
WRITING = [
    f"train league --name search {TINY} --simulations 2 --opponents random negamax-1 --seed 3",
    f"train league --name tf2 {TINY} --learner ppo --framework tf2 --matchmaking pfsp",
    f"train league --name torch {TINY} --learner ppo --from search-v1",
    f"train league --name own {ONCE} --simulations 2 --model net.py:Net",
    f"train league --name exploiter --exploit torch-v1 {ONCE}",
    f"train restored-opponent --name sac --opponent torch-v1 {ONCE}",
    "train central-critic --name critic --stop-iters 1 --stop-timesteps 800 --stop-reward 9",
    "train shared-weights --name shared --num-iters 1 --num-agents 2",
    "import stock --id imported --trust",
    "export search-v1 --format onnx --out graph.onnx",
    "import graph.onnx --id graph --layout open-spiel",
    "match search-v1@5~1 negamax-1 --games 100 --seed 1",
    "retire torch-v1",
]
MEMBERS = (
    "search-v1",
    "tf2-v1",
    "torch-v1",
    "exploiter-v1",
    "sac-v1",
    "imported",
    "own-v1",
    "graph",
)
GAMES = ("", "4453", "121212", "44444433")
ASKING = [
    "members",
    "move 4453 --agent search-v1@0~1 --seed 5",
    "move --actions 3 3 4 2 --agent negamax-4 --temperature 0.5 --seed 1",
    "match search-v1 imported --games 20 --seed 2 --sprt 0 50",
    "tournament search-v1 imported random --games 4 --seed 7",
    "accuracy search-v1 --seed 1",
]
BOARD = [0] * 38 + [1, 0, 0, 0]
REQUESTS = [
    ("GET", "/healthz", None),
    ("GET", "/v1/move?moves=4453&agent=starter-v98@0", None),
    ("POST", "/v1/move", {"actions": [3, 3], "agent": "ppo-v38~1", "seed": 4}),
    ("POST", "/v1/move", {"moves": "4444444"}),
    ("POST", "/v1/move", {"moves": "1212121"}),
    ("POST", "/v1/move", {"agent": "nobody"}),
    ("POST", "/v1/move/batch", {"agent": "starter-v1", "positions": [{"moves": "4"}, {"x": 1}]}),
    ("POST", "/v1/position", {"board": BOARD}),
    ("GET", "/v1/position?moves=1212121", None),
    ("POST", "/v1/analysis", {"moves": "4141414", "agent": "starter-v98@0"}),
    ("POST", "/v1/connectx/starter-v98", {"state": {"observation": {"board": BOARD}}}),
    ("GET", "/v1/members/starter-v1", None),
    ("GET", "/v1/levels", None),
]


def run(words):
    command = [*COMMAND, *words.split(), "--no-bundled"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_stock_policy():
    frameworks.import_rllib()
    import gymnasium
    from ray.rllib.algorithms.ppo import PPOConfig, PPOTorchPolicy

    config = PPOConfig().api_stack(
        enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
    )
    config.model["fcnet_hiddens"] = [16]
    spaces = gymnasium.spaces.Box(0, 1, (126,)), gymnasium.spaces.Discrete(7)
    PPOTorchPolicy(*spaces, config.to_dict()).export_checkpoint(str(Path("stock").absolute()))


def ask_the_service():
    command = [*COMMAND, "serve", "--port", "8765"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service,
        httpx.Client(base_url="http://127.0.0.1:8765", timeout=120, trust_env=False) as client,
    ):
        try:
            next(line for line in service.stdout if "Serving at" in line)
            asked = [(each, client.request(*each[:2], json=each[2])) for each in REQUESTS]
            body = {"a": "search-v1", "b": "negamax-2", "games": 10, "seed": 1}
            place = client.post("/v1/matches", json=body).headers["location"]
            while (match := client.get(place).json())["state"] in ("queued", "running"):
                time.sleep(0.2)
            paths = client.get("/openapi.json").json()["paths"]
            return {
                "requests": [[*each, reply.status_code, reply.json()] for each, reply in asked],
                "routes": {path: sorted(methods) for path, methods in paths.items()},
                "served_match": match,
                "served_records": client.get(f"{place}/records").text,
            }
        finally:
            service.send_signal(signal.SIGINT)


def flags_of(command):
    arguments = command.assemble_argument_collection()
    return sorted({name for each in arguments for name in each.names if name.startswith("--")})


def commands():
    found = {name: app[name] for name in app if not name.startswith("-") and name != "train"}
    jobs = (name for name in app["train"] if not name.startswith("-"))
    return found | {f"train {name}": app["train"][name] for name in jobs}


def write_experiment():
    """One variant finishes, and another is stopped after its first checkpoint."""
    study = Path("study.toml")
    study.write_text(STUDY)
    report = json.loads(run("experiment study.toml --json"))
    study.write_text(STUDY + "[variants.stopped]\nsimulations = 3\n")
    note = Path("runs/experiments/study/stopped/stopped-s1/checkpoint.json")
    with subprocess.Popen([*COMMAND, "experiment", "study.toml", "--no-bundled"]) as experiment:
        while not note.exists():
            time.sleep(0.05)
        experiment.send_signal(signal.SIGINT)
    return report


def neutral(entry):
    path = Path(entry.name)
    # Tune's notes and TensorBoard's files name the machine, and no resume reads them.
    if path.match("events.*") or path.match("tune/*.*"):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    write_stock_policy()
    Path("net.py").write_text(NET)
    for words in WRITING:
        print(run(words))
    answers = ask_the_service()
    shutil.copytree("checkpoints", "scratch")
    answers |= {
        "commands": {
            words: json.loads(run(f"{words} --json --league scratch")) for words in ASKING
        },
        "moves": {
            member: [c4league.load_agent(member).move(game).model_dump() for game in GAMES]
            for member in MEMBERS
        },
        "flags": {name: flags_of(command) for name, command in commands().items()},
        "experiment": write_experiment(),
    }
    Path("answers.json").write_text(json.dumps(answers))
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        for name in ("answers.json", "net.py", "study.toml", "checkpoints", "runs"):
            archive.add(name, filter=neutral)
