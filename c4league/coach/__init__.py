"""What teaches a player: the lessons of a game, and puzzles."""
