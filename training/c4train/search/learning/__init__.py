"""Fitting the network to the replay buffer, on cores or on a GPU."""
