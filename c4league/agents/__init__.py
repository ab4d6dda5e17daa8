"""Everything that chooses a move, behind one `Agent` interface."""
