"""What a run or a tournament showed: its figures, and their words and pictures."""
