"""`c4league serve`."""

from pathlib import Path

from c4league.options import DEFAULT_LEAGUE, Address, LeagueOptions

DEFAULT_STATE = Path("runs/.matches")  # No run can have that name.


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    replicas: int = 1,
    best: str | None = None,
    state: Path = DEFAULT_STATE,
    address: Address = None,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Answer moves and run matches over HTTP.

    Parameters
    ----------
    host
        The address to listen on.
    port
        The port to listen on.
    replicas
        How many processes answer moves.
    best
        Pin the member that "best" means.
    state
        The folder that keeps the state of matches started over HTTP.
    """
    from c4serve.server import run_server
    from c4serve.settings import ServiceSettings

    settings = ServiceSettings.checked(options.open(), best=best, replicas=replicas, state=state)
    run_server(settings, host, port, address)
