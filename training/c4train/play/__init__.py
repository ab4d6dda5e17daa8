"""What the Connect Four jobs share: the game, the pool of opponents, and publishing."""
