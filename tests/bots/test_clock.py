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
    assert len((tmp_path / "hangs").read_text()) in (5, 6)
    assert ["without being asked" in each for each in caplog.messages] == [False, True]
    with closing(hanging.with_spare_time(5).load()) as bot:
        assert bot.move(EMPTY, 0) == 0


def test_a_game_in_time_ends_a_row_of_hangs(hanging, monkeypatch):
    monkeypatch.setattr(clock, "ENDS_A_MATCH", 2)
    with closing(hanging.load()) as bot:
        faults = [game_of(bot, seat)[1] for seat in (1, 0, 1, 0)]
    assert [fault and fault.cause for fault in faults] == ["timeout", None] * 2


def tournament(monkeypatch, hangs_in):
    """29 matches of 20 games, at Kaggle's clock. Gives the minutes lost and the unasked games."""
    now, hangs, unasked = 0.0, clock.Hangs(), 0
    monkeypatch.setattr(clock, "time", type("Clock", (), {"monotonic": lambda: now}))
    for match in range(29):
        patience = clock.Patience(hangs, 2, 60)
        for game in range(20):
            try:
                patience.require_awake("bot")
            except Forfeit:
                unasked += 1
                continue
            if hangs_in(match, game):
                now += 2 + patience.spare_time
                patience.timed_out("bot")
            else:
                spare = clock.Spare(patience.spare_time)
                for _ in range(10):
                    patience.moved(spare, 2.05)
                patience.game_ended()
    lost, now = now / 60, now + 7200
    patience.require_awake("bot")
    return lost, unasked


@pytest.mark.parametrize(("every", "unasked"), [(1, 575), (2, 0), (10, 0)])
def test_hangs_cost_a_long_tournament_minutes(monkeypatch, every, unasked):
    lost, forfeited = tournament(monkeypatch, lambda _, game: game % every == 0)
    assert (3 < lost < (25 if every == 2 else 10), forfeited) == (True, unasked)


def test_hanging_against_one_opponent_forfeits_no_game_against_another(monkeypatch):
    assert tournament(monkeypatch, lambda match, _: match == 4)[1] == 17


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
