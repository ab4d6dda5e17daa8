"""`c4league serve`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Address, LeagueOptions, Switch
from c4serve import API_KEY_VARIABLE


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    replicas: int = 1,
    best: str | None = None,
    state: Path | None = None,
    keep_games: Switch = False,
    api_key: Annotated[str | None, Parameter(env_var=API_KEY_VARIABLE)] = None,
    cors: Annotated[list[str] | None, Parameter(consume_multiple=1, negative=())] = None,
    address: Address = None,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """Serve the board, and answer moves and run matches over HTTP.

    Parameters
    ----------
    host
        The address to listen on.
    port
        The port to listen on.
    replicas
        How many processes answer moves.
    best
        Pin the member that "best" means, under that member's rules. An alias is followed.
    state
        The folder for matches started over HTTP, and people's games; runs/.matches by default.
    keep_games
        Keep the finished games that people play on the page, with nothing about who played.
    api_key
        Needed to start or cancel a match; without one, only this machine's programs may.
    cors
        Sites whose pages may call the service, such as https://example.com.
    """
    from c4serve.host.server import run_server
    from c4serve.settings import ServiceSettings

    settings = ServiceSettings.checked(
        options.open(),
        best=best,
        replicas=replicas,
        state=state,
        host=host,
        api_key=api_key,
        cors=cors or (),
        keep_games=keep_games,
    )
    run_server(settings, port, address)
