"""How well members play, and how true their ratings are."""
