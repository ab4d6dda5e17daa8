"""A runner's end of `gpu_server`."""

from dataclasses import dataclass
from multiprocessing.connection import Client

import numpy as np

from c4league.errors import RunFailed
from c4league.game.bitboard import Boards, Floats, legal_mask
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT, Network
from c4league.nets.inputs import layouts


@dataclass(frozen=True)
class ServedDesign:
    rules: Rules
    path: str
    layout: str

    def network(self) -> Network:
        connection = Client(self.path)

        def ask(boards: Boards, /) -> tuple[Floats, Floats]:
            connection.send(layouts(self.rules)[self.layout].in_bytes(boards))
            if isinstance(answers := connection.recv(), str):
                raise RunFailed(f"the network failed on the GPU: {answers}")
            if np.isnan(answers).any():
                raise RunFailed("the network gave NaN")
            logits = np.maximum(answers[:, : self.rules.columns], ILLEGAL_LOGIT / 10)
            masked = np.where(legal_mask(self.rules, boards), logits, np.float32(ILLEGAL_LOGIT))
            return masked, answers[:, self.rules.columns].clip(-1, 1)

        return ask
