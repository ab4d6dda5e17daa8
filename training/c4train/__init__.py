"""Training jobs on RLlib, which publish members into a league."""
