"""Measuring an agent against perfect play, on files of positions."""
