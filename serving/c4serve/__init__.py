"""The serving side: FastAPI routes on Ray Serve."""

from c4league.moved import keep_importable, keep_names

REPLICA_CPUS = 0.5  # What each one reserves from Ray.
API_KEY_VARIABLE = "C4LEAGUE_API_KEY"
REQUEST_ID_HEADER = "x-c4league-request"  # HAProxy adds it, and repeats it when it tries again.
DRAIN_SECONDS = 900  # What a stop waits for requests in flight. The files in deploy/ follow it.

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
keep_names(
    {
        "c4serve.engine.loader:Players": "c4serve.engine.loader:Loader",
        "c4serve.engine.moves:describe_position": "c4league.agents.game:Game.of",
        "c4serve.metrics:CountRequests": "c4serve.api.counting:CountRequests",
    }
)
