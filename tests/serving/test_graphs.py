"""Somebody's ONNX member may fail. No other request suffers for it."""

import functools
from concurrent.futures import ThreadPoolExecutor

from c4league.game.rules import USUAL
from c4league.league.checkpoint import graph_policy, write_checkpoint
from c4league.nets.graph_wrapping import Outputs, feed_for, wrapped
from tests.league.onnx_networks import nan_with_discs_in
from tests.support import training_of


def published(league, run, model):
    """Past the checks of `import`, which can't try every position."""
    policy = graph_policy(
        USUAL,
        wrapped(model, feed_for(USUAL, "open-spiel", [None, 126]), Outputs(value=False)),
    )
    write = functools.partial(write_checkpoint, policy, half=False)
    return league.publish(training_of(run, network={}), write).id


def test_only_the_positions_that_meet_a_nan_fail(client, service_settings):
    agent = published(service_settings.league, "nan", nan_with_discs_in([0, 7, 14]))
    games = ["17171", "4453", "44", "17171", "1"] * 8
    expected = ["agent_failed" if moves == "17171" else None for moves in games]

    def codes(replies):
        return [reply.get("error", {}).get("code") for reply in replies]

    with ThreadPoolExecutor(len(games)) as threads:
        bodies = ({"moves": moves, "agent": agent} for moves in games)
        replies = threads.map(lambda body: client.post("/v1/move", json=body).json(), bodies)
        assert codes(replies) == expected
    positions = [*({"moves": moves} for moves in games), {"moves": "17171", "agent": "random"}]
    reply = client.post("/v1/move/batch", json={"agent": agent, "positions": positions}).json()
    assert codes(reply["results"]) == [*expected, None]
