"""Other people's agents: in a file, at an address, or a Python function."""
