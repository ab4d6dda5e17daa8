"""The real app on uvicorn, without Ray Serve, whose proxy costs far more than most requests."""

import pickle
import sys

import uvicorn
from numba.extending import is_jitted

from c4league.game.rules import USUAL
from c4league.runtime.startup import collect_garbage_as_usual, collect_garbage_seldom
from c4serve.api.draining import Drain
from c4serve.api.routes import create_app
from c4serve.engine.match_queue import MatchQueue
from c4serve.engine.moves import Moves
from c4serve.metrics import Metrics


def kernels_for_rules():
    """Each that is loaded, with its arguments' types."""
    return {
        f"{kernel.__name__}{signature}"
        for name, module in list(sys.modules.items())
        if name.startswith("c4league.")
        for kernel in filter(is_jitted, list(vars(module).values()))
        for signature in kernel.signatures
        if USUAL._numba_type_ in signature
    }


def app_for(settings):
    metrics, queue = Metrics("only"), MatchQueue(settings.league, settings.state)
    moves = Moves(settings, metrics)
    moves.warm_up()

    async def call_matches(method, *arguments):
        return getattr(queue, method)(*arguments)

    async def all_metrics():
        return [metrics.families()]

    app = create_app(settings, moves, metrics, Drain(), call_matches, all_metrics)
    rehearsed = kernels_for_rules()
    app.get("/unrehearsed", include_in_schema=False)(lambda: kernels_for_rules() - rehearsed)
    return app


if __name__ == "__main__":
    collect_garbage_seldom()
    app = app_for(pickle.loads(bytes.fromhex(sys.argv[2])))
    collect_garbage_as_usual()
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
