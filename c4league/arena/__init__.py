"""Measuring agents against each other and against perfect play."""
