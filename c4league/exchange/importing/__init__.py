"""Bringing in an outside network: find it, read it, convert it, and check the result."""
