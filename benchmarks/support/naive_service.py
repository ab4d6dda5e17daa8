"""The service's peer: a member on Serve's defaults, as a first try would have it.

Takes a member's folder and a port.
"""

import signal
import sys
import time
from pathlib import Path
from typing import Any

import pyspiel
from ray import serve
from starlette.requests import Request

from c4league.league.card import Member
from c4league.runtime import cluster, frameworks


@serve.deployment
class Naive:
    def __init__(self, folder: str) -> None:
        frameworks.import_rllib()
        from ray.rllib.policy.policy import Policy

        self.policy = Policy.from_checkpoint(folder)
        self.game = pyspiel.load_game(Member.read(Path(folder)).rules.open_spiel)

    async def __call__(self, request: Request) -> dict[str, Any]:
        import numpy as np

        state = self.game.new_initial_state()
        for column in (await request.json())["moves"]:
            state.apply_action(int(column) - 1)
        observation = np.array(state.observation_tensor(), np.float32)
        return {"action": int(self.policy.compute_single_action(observation, explore=False)[0])}


if __name__ == "__main__":
    with cluster.connect():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        serve.start(http_options={"host": "127.0.0.1", "port": int(sys.argv[2])})
        serve.run(Naive.bind(sys.argv[1]))
        time.sleep(3600)
