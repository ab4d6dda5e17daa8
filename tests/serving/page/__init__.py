"""The page, in real browsers, against the real service. As a package, they share one browser."""
