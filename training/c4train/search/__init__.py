"""The `search` learner: expert iteration around the tree search."""
