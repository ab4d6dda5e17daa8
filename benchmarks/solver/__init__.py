"""The solver's speed and truth, and what rests on it."""
