"""Bringing in an outside RLlib checkpoint: find it, read it, convert it, and check the result."""
