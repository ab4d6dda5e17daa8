import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from c4league.agents.player import load_player
from c4league.bots import clock
from c4league.errors import Forfeit
from c4league.runtime.stopping import Stopped, stopped_by
from tests.bots.support import EMPTY, game_of, own, sandboxed, written
from tests.support import wait_for

HANGS_AS_SECOND = """import time
def agent(obs):
    if obs.step == 3:
        open("hangs", "a").write(".")
        time.sleep(600)
    return obs.board.index(0)
"""


@pytest.fixture
def hanging(tmp_path):
    return own(written(tmp_path, HANGS_AS_SECOND), folder=tmp_path, move_time=0.3, spare_time=0)


def test_each_game_has_its_own_spare_time_and_loading_spends_it(tmp_path):
    source = (
        "import time\ntime.sleep(0.25)\nagent = lambda obs: int(obs.remainingOverageTime < 59.9)"
    )
    with closing(own(written(tmp_path, source), move_time=0.1).load()) as bot:
        for _ in range(2):
            bot.new_game()
            assert [bot.move(EMPTY.after(moves), 0) for moves in ("", "17")] == [0, 1]


def test_a_bot_that_hangs_game_after_game_stops_being_asked_by_anybody(hanging, tmp_path, caplog):
    def match(_):
        with load_player(hanging) as player:
            player.new_game()
            assert player.move_or_forfeit(EMPTY.after("4"), 0) is not None
            return player.move_or_forfeit(EMPTY.after("414"), 0)

    with ThreadPoolExecutor(2) as threads:
        faults = list(threads.map(match, range(20)))
    assert {fault.cause for fault in faults} == {"timeout"}
    assert len((tmp_path / "hangs").read_text()) in (3, 4)
    assert ["without being asked" in each for each in caplog.messages] == [False, True]
    with closing(hanging.with_spare_time(5).load()) as bot:
        assert bot.move(EMPTY, 0) == 0


def test_a_game_in_time_ends_a_row_of_hangs(hanging, monkeypatch):
    monkeypatch.setattr(clock, "HANGS_IN_A_ROW", 2)
    with closing(hanging.load()) as bot:
        faults = [game_of(bot, seat)[1] for seat in (1, 0, 1, 0)]
    assert [fault and fault.cause for fault in faults] == ["timeout", None] * 2


@pytest.mark.parametrize(("every", "most_minutes"), [(1, 5), (2, 10), (10, 10)])
def test_hangs_cost_a_long_tournament_minutes(monkeypatch, every, most_minutes):
    """580 games, with a second between them, and 70 seconds for a hang."""
    now, lost, hangs = 0.0, 0, clock.Hangs()
    monkeypatch.setattr(clock, "time", type("Clock", (), {"monotonic": lambda: now}))
    for game in range(580):
        now += 1
        try:
            hangs.require_awake("bot")
        except Forfeit:
            continue
        if game % every:
            hangs.game_ended()
        else:
            now, lost = now + 70, lost + 70
            hangs.add(70)
    assert 3 * 70 <= lost <= 60 * most_minutes
    now += 3600
    hangs.require_awake("bot")


def test_a_stop_ends_the_wait_for_a_bot_and_the_wait_for_a_turn(tmp_path):
    def ask(stop):
        with stopped_by(stop), pytest.raises(Stopped):
            bot.move(EMPTY.after("414"), 0)

    spec = sandboxed(written(tmp_path, HANGS_AS_SECOND), tmp_path, memory="none")
    first, second = threading.Event(), threading.Event()
    with closing(spec.for_service().load()) as bot, ThreadPoolExecutor(2) as threads:
        assert bot.move(EMPTY, 0) == 0
        hung = threads.submit(ask, first)
        wait_for(bot._lock.locked)
        second.set()
        threads.submit(ask, second).result(10)
        assert not hung.done()
        first.set()
        hung.result(10)
        assert bot.move(EMPTY, 0) == 0
