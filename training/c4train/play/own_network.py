"""A user's torch module as a learner's network, and the checks that it passes before Ray starts."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from c4league.errors import BadRequest, LeagueError, quoted
from c4league.exchange.importing.traced import fit_module
from c4league.game.bitboard import Boards, empty_boards, legal_mask
from c4league.game.observation import to_boards, to_observations
from c4league.game.rules import USUAL, Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import ILLEGAL_LOGIT
from c4league.nets.graph_wrapping import Feed, Outputs, wrapped
from c4league.nets.inputs import PUBLIC_LAYOUTS, layouts
from c4league.nets.tracing import traced
from c4train.play.model_file import ModelFile, failure


class OwnNetwork(nn.Module):
    def __init__(self, rules: Rules, file: ModelFile) -> None:
        super().__init__()
        self.rules, self.module, self._file = rules, file.build(rules), file
        self.layout = getattr(self.module, "layout", "open-spiel")

    def seen(self, boards: Boards) -> torch.Tensor:
        return self._on_device(layouts(self.rules)[self.layout].in_bytes(boards)).float()

    def judge(self, boards: Boards) -> tuple[torch.Tensor, torch.Tensor]:
        """-> logits [B, columns], masked; and the mover's values [B]."""
        logits, values = self.module(self.seen(boards))
        legal = self._on_device(legal_mask(self.rules, boards))
        return _masked(logits, legal), values.reshape(-1)

    def forward(self, boards: Boards) -> tuple[torch.Tensor, torch.Tensor]:
        """For the search learner."""
        return self.from_inputs(*map(self._on_device, self.inputs(boards)))

    def inputs(self, boards: Boards) -> tuple[np.ndarray, ...]:
        """For `from_inputs`: arrays with a row of one size for each board."""
        rules, layout = self.rules, layouts(self.rules)[self.layout]
        planes = to_observations(rules, boards).reshape(-1, 3, rules.rows, rules.columns)
        mirrored = to_boards(rules, planes[..., ::-1].copy())
        return *map(layout.in_bytes, (boards, mirrored)), legal_mask(rules, boards)

    def from_inputs(
        self, plain: torch.Tensor, mirrored: torch.Tensor, legal: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Every other board is mirrored, as the game is symmetric."""
        seen = plain.float()
        seen[::2] = mirrored[::2]
        self.train()
        logits, values = self.module(seen)
        even = torch.arange(len(seen), device=seen.device)[:, None] % 2 == 0
        return _masked(torch.where(even, logits.flip(1), logits), legal), values.reshape(-1)

    def copy_of_module(self) -> nn.Module:
        """`deepcopy` would refuse one that keeps a tensor from its last call."""
        module: nn.Module = self._file.build(self.rules).to(next(self.parameters()).device)
        module.load_state_dict(self.module.state_dict())
        return module

    def graph(self) -> bytes:
        """Its present weights, as a member's graph."""
        layout = layouts(self.rules)[self.layout]
        places = np.arange(layout.size).reshape(layout.shape)
        feed = Feed(self.rules, self.layout, places, (None if self._file.any_batch else 1,))
        example = self.seen(empty_boards(self.rules, 1))
        return wrapped(traced(self.module, example), feed, Outputs())

    def _on_device(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


def _masked(logits: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
    return logits.clamp(min=ILLEGAL_LOGIT / 10).masked_fill(~legal, ILLEGAL_LOGIT)


def checked(rules: Rules, file: ModelFile) -> tuple[ModelFile, dict[str, tuple[int, ...]]]:
    """The file, with what trying it has shown; and the shapes of its weights."""
    with _blamed(f"{file.name}() can't be built"):
        network = OwnNetwork(rules, file)
    module, name = network.module, file.name
    if not isinstance(module, nn.Module):
        raise BadRequest(f"--model: {name}() is a {type(module).__name__}, not a torch.nn.Module")
    if not isinstance(network.layout, str) or network.layout not in PUBLIC_LAYOUTS:
        raise BadRequest(
            f"--model: {name}.layout is {quoted(network.layout)}; "
            f"it must be one of {', '.join(PUBLIC_LAYOUTS)}"
        )
    if not any(each.requires_grad for each in module.parameters()):
        raise BadRequest(f"--model: {name} has no parameters to train")
    try:
        _require_learning(network, name)
    except BadRequest as error:
        if not _learns(USUAL, file):
            raise
        raise BadRequest(
            f"{error.message}. It works on {USUAL}, but the rules are {rules}; to fit any board, "
            "give its constructor the parameters columns and rows"
        ) from error
    with _blamed(f"{name} can't become a member"):
        fitted = fit_module(rules, module, layouts(rules)[network.layout].shape, network.layout)
    if not (any_batch := fitted.feed.batch == (None,)):
        print(
            f"As ONNX, {name} takes one position at a time, which is slow. "
            "If it calls len(x), write x.shape[0] instead.",
            file=sys.stderr,
        )
    shapes = {key: tuple(each.shape) for key, each in module.state_dict().items()}
    return replace(file, any_batch=any_batch), shapes


def _learns(rules: Rules, file: ModelFile) -> bool:
    with contextlib.suppress(BadRequest), _blamed(file.name):
        _require_learning(OwnNetwork(rules, file), file.name)
        return True
    return False


def _require_learning(network: OwnNetwork, name: str) -> None:
    seen, columns = network.seen(sample_boards(network.rules)[-5:]), network.rules.columns
    with _blamed(f"{name} fails on observations of shape {list(seen.shape)}"):
        outputs = network.module.train()(seen)
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    found = [list(each.shape) if torch.is_tensor(each) else type(each).__name__ for each in parts]
    if found not in ([[5, columns], [5]], [[5, columns], [5, 1]]):
        raise BadRequest(
            f"--model: for 5 positions, {name} must return logits [5, {columns}] and values [5], "
            f"not {' and '.join(map(str, found))}"
        )
    if any(each.isnan().any() for each in parts):
        raise BadRequest(f"--model: {name} gives NaN")
    if (parts[0] >= 0).all() and torch.allclose(parts[0].float().sum(1), torch.ones(5)):
        raise BadRequest(f"--model: {name} returns probabilities; leave out its last softmax")
    with _blamed(f"{name} can't be trained"):
        (parts[0].logsumexp(1).sum() + parts[1].sum()).backward()


@contextlib.contextmanager
def _blamed(what: str) -> Iterator[None]:
    """Whatever the file prints goes to stderr, so that --json stays whole."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except LeagueError as error:
        raise BadRequest(f"--model: {error.message.removeprefix('--model: ')}") from error
    except (Exception, SystemExit) as error:
        raise failure(what, error) from error
