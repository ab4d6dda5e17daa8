"""Picks any column, and forgets that one may be full."""

import random
from typing import Any


def agent(observation: Any, configuration: Any) -> int:
    return random.randrange(configuration.columns)
