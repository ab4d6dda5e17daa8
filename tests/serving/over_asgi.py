"""The real app on uvicorn, without Ray Serve, whose proxy costs far more than most requests."""

import pickle
import sys

import uvicorn

from c4league.runtime.startup import collect_garbage_as_usual, collect_garbage_seldom
from c4serve.api.draining import Drain
from c4serve.api.routes import create_app
from c4serve.engine.match_queue import MatchQueue
from c4serve.engine.moves import Moves
from c4serve.metrics import Metrics


def app_for(settings):
    metrics, queue = Metrics("only"), MatchQueue(settings.league, settings.state)
    moves = Moves(settings, metrics)
    moves.warm_up()

    async def call_matches(method, *arguments):
        return getattr(queue, method)(*arguments)

    async def all_metrics():
        return [metrics.families()]

    return create_app(settings, moves, metrics, Drain(), call_matches, all_metrics)


if __name__ == "__main__":
    collect_garbage_seldom()
    app = app_for(pickle.loads(bytes.fromhex(sys.argv[2])))
    collect_garbage_as_usual()
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
