"""Checkpoints of format 1 pickle this class by this path. Nothing else uses it."""

from c4train.runs.callback import RunCallback

__all__ = ["RunCallback"]
