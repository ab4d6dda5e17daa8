"""Perfect play, by search. It needs no Ray, torch, TensorFlow or league."""

from c4league.solver.guide import preferences
from c4league.solver.solver import MAX_SCORE, MAX_TABLE_BYTES, Check, Solver

__all__ = ["MAX_SCORE", "MAX_TABLE_BYTES", "Check", "Solver", "preferences"]
