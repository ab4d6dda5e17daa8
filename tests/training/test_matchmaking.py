import shutil
from collections import Counter

import numpy as np
import pytest

from c4league.agents.kinds import MemberSpec, RandomSpec
from c4league.errors import MemberUnloadable
from c4league.game.rules import USUAL
from c4league.league.in_use import uses
from c4league.league.store import League
from c4league.league.titles import title_holder
from c4train.league.standing import Standing
from c4train.play.pool import LINE_UP, Opponent, Pool
from tests.support import SMALL, metrics, publish_untrained
from tests.training.support import league_run


def results(**scores):
    """100 games against each."""
    outcomes = Counter()
    for name, wins in scores.items():
        outcomes.update({(name, "first", 2): wins, (name, "second", 0): 100 - wins})
    return outcomes


def test_a_weight_is_the_square_of_the_recent_failure_rate():
    standing = Standing()
    standing.add(results(hard=20, easy=100), min_games=100)
    weights = [standing.weight(name, "pfsp") for name in ("hard", "new", "easy")]
    assert weights == pytest.approx([0.64, 0.25, 0.005], abs=0.005)
    assert standing.weight("easy", "uniform") == standing.weight("hard", "uniform")
    for _ in range(5):
        standing.add(results(hard=90), min_games=100)
    assert standing.weight("hard", "pfsp") < 0.02


def test_a_run_stalls_without_snapshots_and_recovers_with_one():
    standing, stalled = Standing(), []
    for _ in range(10):
        standing.add(results(even=50), min_games=100)
        stalled.append(standing.has_stalled(100))
    assert stalled == [False] * 9 + [True]
    standing.note_snapshot()
    assert not standing.has_stalled(100)


def test_a_large_pool_plays_few_at_a_time_but_each_by_its_weight():
    opponents = {str(n): Opponent(RandomSpec(USUAL), 1 + 2 * (n < 150)) for n in range(300)}
    pool, generator, drawn = Pool(opponents), np.random.default_rng(0), []
    for _ in range(400):
        pool.update(opponents)
        drawn += (names := [int(pool.draw(generator)) for _ in range(20)])
        assert len(set(names)) <= LINE_UP
    assert np.mean(np.array(drawn) < 150) == pytest.approx(0.75, abs=0.03)


def test_a_few_draws_stand_for_the_whole_pool():
    """So that a win rate doesn't mostly show who was drawn. The win rates here fall from 1 to 0."""
    pool = Pool({str(n): Opponent(RandomSpec(USUAL)) for n in range(21)})
    generator = np.random.default_rng(0)
    for _ in range(50):
        two_rounds = [int(name) for _ in range(2) for name in pool.spread(2, generator)]
        assert 0.33 < np.mean(two_rounds) / 20 < 0.67


def test_a_pool_passes_over_a_deleted_member_but_not_a_damaged_one_or_its_last(league):
    gone, damaged = (MemberSpec(publish_untrained(league, seed=seed)) for seed in (0, 1))
    shutil.rmtree(gone.member.folder)
    (damaged.member.folder / "policy_state.msgpck").write_bytes(b"")

    def drawn(*specs):
        pool = Pool({spec.name: Opponent(spec) for spec in specs})
        return {pool.draw(np.random.default_rng(seed)) for seed in range(20)}

    assert drawn(gone, RandomSpec(USUAL)) == {"random"}
    with pytest.raises(MemberUnloadable, match=r"toy-v2 .* altered"):
        drawn(damaged, RandomSpec(USUAL))
    with pytest.raises(MemberUnloadable, match="toy-v1"):
        drawn(gone)


def test_an_untrained_member_is_found_exploitable(cli, tmp_path, ray_address):
    league = League.open(tmp_path / "checkpoints", bundled=False)
    target = publish_untrained(league)
    flags = ("--exploit", target.id, "--iterations", 4, "--simulations", 8, "--name", "x", *SMALL)
    run = cli("train", "league", *flags, "--json")
    assert run.json["members"] == ["x-v1"]
    assert run.json["exploitability"]["elo_low"] > 0
    assert "Exploitability of toy-v1@0" in run.err
    assert {name for line in metrics(tmp_path, "x") for name in line["results"]} == {"toy-v1@0"}
    card = league.member("x-v1").card
    assert (card.exploits, card.parent, title_holder(league, USUAL)) == (
        "toy-v1@0",
        target.id,
        target,
    )


def test_a_live_run_keeps_its_members_in_use_and_a_pruned_one_is_still_a_parent(league):
    opponent = publish_untrained(league, "theirs")
    run = league_run(league, opponents=[opponent.id])
    with run.claim():
        (use,) = uses(league)
    assert (use.runs, use.members, uses(league)) == (["mine", "mine-x"], [opponent.id], [])
    first, last = (publish_untrained(league, "mine", run_id=run.record.id) for _ in range(2))
    league.prune(last)
    assert (run.members(), run.latest_member().id) == ([first], last.id)
