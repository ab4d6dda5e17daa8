"""The serving side: FastAPI routes on Ray Serve."""

from c4league.moved import keep_importable

API_KEY_VARIABLE = "C4LEAGUE_API_KEY"

keep_importable(
    __name__,
    requests="api.fields",
    players="engine.loader",
    **{
        name: f"api.{name}"
        for name in (
            "access",
            "bodies",
            "body_limits",
            "cors",
            "draining",
            "error_replies",
            "routes",
        )
    },
    **{name: f"engine.{name}" for name in ("batcher", "lanes", "match_queue", "moves")},
    **{name: f"host.{name}" for name in ("proxy", "server", "watchdog")},
)
