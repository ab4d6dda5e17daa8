"""A user's module on the learner's GPU, which answers all of the machine's runners at once."""

import contextlib
import socket
import tempfile
import threading
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np
import torch

from c4league.game.bitboard import COLUMNS, Floats
from c4league.league.card import summary_of
from c4league.nets.inputs import PUBLIC_LAYOUTS
from c4train.play.own_network import OwnNetwork
from c4train.search.cuda_graphs import replayed
from c4train.search.networks.gpu_client import ServedDesign

ROWS_A_RUNNER = 128  # In one batch. About what a round asks at a time, as its games end.
FEWEST_ROWS = 512
_POLL_SECONDS = 0.1


class GpuServer:
    """A thread of the learner's process. It runs on a CPU too, which is how it is tested."""

    def __init__(self, network: OwnNetwork, runners: int) -> None:
        self._learners, self._module = network.module, network.copy_of_module().eval()
        device, rows = next(network.parameters()).device, max(FEWEST_ROWS, ROWS_A_RUNNER * runners)
        empty = PUBLIC_LAYOUTS[network.layout].in_bytes(np.zeros((rows, 2), np.int64))
        self._seen = torch.from_numpy(empty).to(device)
        self._answers = torch.zeros((rows, COLUMNS + 1), device=device)
        self._judge = replayed(self._plain, device) if network.never_waits() else self._plain
        # Its own queue, so that a runner doesn't wait for the learner's steps.
        self._stream = torch.cuda.Stream(priority=-1) if device.type == "cuda" else None
        self._using_weights, self._closed = threading.Lock(), threading.Event()

        self._folder = tempfile.TemporaryDirectory(prefix="c4-")  # Only this user can enter it.
        self._design = ServedDesign(f"{self._folder.name}/gpu", network.layout)
        self._door = socket.create_server(self._design.path, family=socket.AF_UNIX)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def refreshed(self) -> ServedDesign:
        """From now on it answers with the learner's present weights."""
        with self._using_weights:
            self._module.load_state_dict(self._learners.state_dict())
            if self._stream:
                self._stream.wait_stream(torch.cuda.current_stream())
        return self._design

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._folder.cleanup()

    def _serve(self) -> None:
        sources: list[Any] = [self._door]
        while not self._closed.is_set():
            asked = {}
            source: Any
            for source in wait(sources, _POLL_SECONDS):
                if source is self._door:
                    sources.append(Connection(source.accept()[0].detach()))
                    continue
                try:
                    asked[source] = source.recv()
                except (EOFError, OSError):  # Its round has ended, or it has died.
                    sources.remove(source)
            for source, reply in zip(asked, self._replies([*asked.values()]), strict=True):
                with contextlib.suppress(OSError):
                    source.send(reply)
        for source in sources:
            source.close()

    def _replies(self, questions: list[np.ndarray]) -> list[Floats] | list[str]:
        if not questions:
            return []
        try:
            with self._using_weights, torch.cuda.stream(self._stream):
                parts = torch.from_numpy(np.concatenate(questions)).split(len(self._seen))
                answers = np.concatenate([*map(self._answer, parts)])
        except Exception as error:  # A runner's error ends the run, while this thread's would not.
            return [summary_of(error)] * len(questions)
        return np.split(answers, np.cumsum([len(each) for each in questions])[:-1])

    def _answer(self, seen: torch.Tensor) -> Floats:
        self._seen[: len(seen)].copy_(seen, non_blocking=True)
        self._judge()
        return self._answers[: len(seen)].to("cpu", copy=True).numpy()

    @torch.no_grad()
    def _plain(self) -> None:
        logits, values = self._module(self._seen.float())
        torch.cat([logits.float(), values.float().reshape(-1, 1)], dim=1, out=self._answers)
