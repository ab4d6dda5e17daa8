"""The web page's files."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).parents[1] / "static"
# Left to guess how long a file lasts, a browser would mix two versions' modules after an upgrade.
ASK_FIRST = {"Cache-Control": "no-cache"}


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(ASK_FIRST)
        return response


def add_page(app: FastAPI) -> None:
    app.mount("/static", _Files(directory=STATIC))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def board() -> Response:
        return FileResponse(STATIC / "index.html", headers=ASK_FIRST)
