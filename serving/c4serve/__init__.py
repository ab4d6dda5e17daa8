"""The serving side: FastAPI routes on Ray Serve."""

REPLICA_CPUS = 0.5  # What each one reserves from Ray.
API_KEY_VARIABLE = "C4LEAGUE_API_KEY"
REQUEST_ID_HEADER = "x-c4league-request"  # HAProxy adds it, and repeats it when it tries again.
CLIENT_PORT_HEADER = "x-c4league-client-port"  # HAProxy adds it, since replicas see only HAProxy.
RETRY_AFTER_SECONDS = 5
DRAIN_SECONDS = 900  # What a stop waits for requests in flight. The files in deploy/ follow it.
