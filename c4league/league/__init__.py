"""A league on disk: members, finished matches, ratings, and who holds `best`."""
