"""Reads a file of its archive from the folder in which Kaggle unpacks it."""

import json
from pathlib import Path


def agent(obs, config):
    with Path("/kaggle_simulations/agent/order.json").open() as file:
        return next(c for c in json.load(file) if obs.board[c] == 0)
