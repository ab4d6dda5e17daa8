"""The serving side: FastAPI routes on Ray Serve."""
