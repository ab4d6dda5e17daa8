"""What the benchmarks share, and the tests too."""
