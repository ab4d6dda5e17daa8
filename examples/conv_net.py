"""A small convolutional network: c4league train league --model examples/conv_net.py:Net"""

import torch
from torch import nn

CHANNELS, BLOCKS = 32, 2


def convolution(inputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, CHANNELS, 3, padding=1, bias=False), nn.BatchNorm2d(CHANNELS)
    )


class Net(nn.Module):
    layout = "pettingzoo"  # [B, rows, columns, 2], with the mover's discs first.

    def __init__(self, columns: int = 7, rows: int = 6) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(2), nn.ReLU())
        self.blocks = nn.ModuleList(
            nn.Sequential(convolution(CHANNELS), nn.ReLU(), convolution(CHANNELS))
            for _ in range(BLOCKS)
        )
        cells = columns * rows
        self.summary = nn.Sequential(nn.Flatten(), nn.Linear(CHANNELS * cells, 64), nn.ReLU())
        self.logits, self.value = nn.Linear(64, columns), nn.Linear(64, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """-> logits [B, columns], and the mover's expected result [B], from -1 to 1."""
        planes = self.stem(observations.permute(0, 3, 1, 2))
        for block in self.blocks:
            planes = torch.relu(planes + block(planes))
        summary = self.summary(planes)
        return self.logits(summary), torch.tanh(self.value(summary)[:, 0])
