"""Runs of each job, checked and ready to start."""

import contextlib
import pickletools
import re
from pathlib import Path

import torch

from c4train.central_critic.job import CentralCriticRun
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings
from c4train.restored.job import RestoredRun
from c4train.restored.settings import RestoredOpponentSettings
from c4train.shared_weights.job import SharedWeightsRun
from c4train.shared_weights.settings import SharedWeightsSettings

# Our modules whose classes RLlib builds, or whose functions it calls.
BUILT_BY_RLLIB = {
    "algorithm",
    "ppo",
    "config",
    "env",
    "game",
    "sharing",
    "torch_models",
    "tf2_models",
}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TINY = """
import torch
class Net(torch.nn.Module):
    layout = "signed"
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(42, 8), torch.nn.BatchNorm1d(8))
    def forward(self, x):
        y = self.layers(x.flatten(1))
        return y[:, :7], y[:, 7].tanh()
"""


def league_run(league, **flags):
    usual = {"name": "mine", "runs": league.folder.parent / "runs"}
    return LeagueRun(LeagueSettings(**usual | flags), league)


def restored_run(league, **flags):
    usual = {"name": "mine", "runs": league.folder.parent / "runs"}
    return RestoredRun(RestoredOpponentSettings(**usual | flags), league)


def critic_run(runs, **flags):
    return CentralCriticRun(CentralCriticSettings(runs=runs, **{"name": "mine"} | flags))


def shared_run(runs, **flags):
    return SharedWeightsRun(SharedWeightsSettings(runs=runs, **flags))


@contextlib.contextmanager
def resumed_from(trainer):
    checkpoint = trainer.algorithm.save(str(trainer.run.folder.path / "saved")).checkpoint.path
    assert_names_no_record(Path(checkpoint))
    trainer.run.carry_on(most_workers=0)
    resumed = trainer.run.trainer()
    resumed.restore(Path(checkpoint))
    yield resumed
    resumed.algorithm.stop()


def assert_names_no_record(checkpoint):
    for path in checkpoint.rglob("*.pkl"):
        texts = (arg for _, arg, _ in pickletools.genops(path.read_bytes()) if type(arg) is str)
        ours = {text for text in texts if re.fullmatch(r"c4(league|train)(\.[a-z_0-9]+)+", text)}
        assert {name.rpartition(".")[2] for name in ours} <= BUILT_BY_RLLIB, path
