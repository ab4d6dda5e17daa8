"""The models that checkpoints name, and the compiled path that runs their weights."""
