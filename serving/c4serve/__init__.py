"""The serving side: FastAPI routes on Ray Serve."""

API_KEY_VARIABLE = "C4LEAGUE_API_KEY"
