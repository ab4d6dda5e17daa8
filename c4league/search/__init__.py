"""The tree search that members play and learn with."""
