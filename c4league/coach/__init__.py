"""What teaches a player: the lessons of a game, and puzzles. It is given proofs, and makes none."""
