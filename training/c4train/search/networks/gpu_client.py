"""A runner's end of `gpu_server`."""

from dataclasses import dataclass
from multiprocessing.connection import Client

import numpy as np

from c4league.errors import RunFailed
from c4league.game.bitboard import COLUMNS, Boards, Floats, legal_mask
from c4league.nets.compiled import ILLEGAL_LOGIT, Network
from c4league.nets.inputs import PUBLIC_LAYOUTS


@dataclass(frozen=True)
class ServedDesign:
    path: str
    layout: str

    def network(self) -> Network:
        connection = Client(self.path)

        def ask(boards: Boards, /) -> tuple[Floats, Floats]:
            connection.send(PUBLIC_LAYOUTS[self.layout].in_bytes(boards))
            if isinstance(answers := connection.recv(), str):
                raise RunFailed(f"the network failed on the GPU: {answers}")
            if np.isnan(answers).any():
                raise RunFailed("the network gave NaN")
            logits = np.maximum(answers[:, :COLUMNS], ILLEGAL_LOGIT / 10)
            masked = np.where(legal_mask(boards), logits, np.float32(ILLEGAL_LOGIT))
            return masked, answers[:, COLUMNS].clip(-1, 1)

        return ask
