"""Training jobs on RLlib, which publish members into a league."""

from c4league.moved import keep_importable

# Checkpoints of format 1 pickle classes from these.
keep_importable(__name__, run_callback="runs.callback", settings="released")
