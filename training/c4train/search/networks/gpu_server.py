"""A user's module on the learner's GPU, which answers all of the machine's runners at once."""

import contextlib
import socket
import tempfile
import threading
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np
import torch

from c4league.game.bitboard import Floats, empty_boards
from c4league.league.card import summary_of
from c4train.play.own_network import OwnNetwork
from c4train.search.networks.gpu_client import ServedDesign

MOST_ROWS = 4096  # In one batch, which bounds the GPU's memory.
_ROWS_STEP = 128  # Batches are padded to few sizes, since cuDNN plans anew for each.
_POLL_SECONDS = 0.1


class GpuServer:
    """A thread of the learner's process. It runs on a CPU too, which is how it is tested."""

    def __init__(self, network: OwnNetwork) -> None:
        self._learners, self._module = network.module, network.copy_of_module().eval()
        self._device = next(network.parameters()).device
        self._empty = torch.from_numpy(network.inputs(empty_boards(network.rules, _ROWS_STEP))[0])
        # Its own queue, so that a runner doesn't wait for the learner's steps.
        self._stream = torch.cuda.Stream(priority=-1) if self._device.type == "cuda" else None
        self._using_weights, self._closed = threading.Lock(), threading.Event()

        self._folder = tempfile.TemporaryDirectory(prefix="c4-")  # Only this user can enter it.
        self._design = ServedDesign(network.rules, f"{self._folder.name}/gpu", network.layout)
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
        try:
            while not self._closed.is_set():
                asked = self._questions(sources)
                for source, reply in zip(asked, self._replies([*asked.values()]), strict=True):
                    with contextlib.suppress(OSError):
                        source.send(reply)
        finally:  # Or the runners would wait for ever.
            for source in sources:
                source.close()

    def _questions(self, sources: list[Any]) -> dict[Connection, np.ndarray]:
        """Those that are waiting. Runners that come or go are added to `sources`, or removed."""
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
        return asked

    def _replies(self, questions: list[np.ndarray]) -> list[Floats] | list[str]:
        if not questions:
            return []
        try:
            with self._using_weights, torch.cuda.stream(self._stream):
                parts = torch.from_numpy(np.concatenate(questions)).split(MOST_ROWS)
                answers = np.concatenate([*map(self._answer, parts)])
        except Exception as error:  # A runner's error ends the run, while this thread's would not.
            return [summary_of(error)] * len(questions)
        return np.split(answers, np.cumsum([len(each) for each in questions])[:-1])

    @torch.no_grad()
    def _answer(self, seen: torch.Tensor) -> Floats:
        """A row of logits and the value, for each position."""
        padding = self._empty[len(seen) % _ROWS_STEP :]
        logits, values = self._module(torch.cat([seen, padding]).to(self._device).float())
        return torch.column_stack([logits.float(), values.float()])[: len(seen)].cpu().numpy()
