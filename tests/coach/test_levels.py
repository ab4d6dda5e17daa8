import shutil
from itertools import pairwise

import numpy as np
import pytest

import c4league
from benchmarks.strength.levels import different_games, success, tactics
from c4league.arena.ladder import rate_newcomer
from c4league.errors import BadRequest, UnknownAgent
from c4league.game.rules import USUAL, Rules
from c4league.league.store import League
from c4league.league.titles import award_title
from c4league.names import levels
from c4league.names.levels import STYLES
from c4league.names.resolving import list_levels, resolve
from tests.support import bundled_league, live_positions, publish_copy, publish_untrained

LEVELS = list_levels(bundled_league(), USUAL).levels


def member_named(league, member_id, source):
    copy = publish_copy(league, "copy", bundled_league().member(source))
    card = copy.card.model_copy(update={"id": member_id})
    folder = copy.folder.rename(league.folder / member_id)
    (folder / "member.json").write_text(card.model_dump_json())


def test_the_ladder_rises_evenly_to_perfect(cli):
    assert [level.name for level in LEVELS] == list(STYLES)
    assert (LEVELS[-1].name, LEVELS[-1].agent) == ("Perfect", "perfect~1")
    assert all(90 < b.elo - a.elo < 180 for a, b in pairwise(LEVELS))
    assert cli("levels", "--json").json["levels"] == [level.model_dump() for level in LEVELS]
    assert len(cli("levels").out.splitlines()) == 1 + len(LEVELS)


def test_no_level_is_worse_at_a_tactic_than_a_lower_one():
    players, tests = [c4league.load_agent(level.agent) for level in LEVELS[:-1]], tactics(16)
    rates = {name: [success(player, *test) for player in players] for name, test in tests.items()}
    for name in ("win in 1", "block", "win in 2", "stop a win in 2"):
        assert (np.diff(rates[name]) > -1e-6).all(), name
    assert min(rates["win in 1"] + rates["block"][2:]) == pytest.approx(1)
    assert rates["block"][0] < 0.7


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level.name)
def test_each_takes_the_win_and_from_the_third_each_blocks(level):
    player = c4league.load_agent(level.agent)
    assert {player.move("172737", seed=seed).column for seed in range(30)} == {4}
    blocks = {player.move("41424", seed=seed).column for seed in range(60)} == {4}
    assert blocks == (level not in LEVELS[:2])


def test_the_sharpest_level_plays_many_different_games():
    level, opponent = c4league.load_agent("champion"), c4league.load_agent("starter-v1@0")
    assert min(different_games(level, opponent, 30)) >= 24


def test_the_champion_keeps_each_outcome_in_the_ending():
    positions = live_positions(40, seed=2, plies=range(STYLES["Champion"].exact_from, 36))
    for position, reply in zip(
        positions, c4league.load_agent("champion").answer(positions, seed=1), strict=True
    ):
        solved = c4league.solve(position.moves)
        assert reply.proven == solved.outcome == solved.columns[reply.action].outcome


def test_a_name_works_in_any_case_and_takes_no_search():
    assert c4league.load_agent(" CLUB ").name == c4league.load_agent("Level:club").name == "club"
    with pytest.raises(BadRequest, match="fixed strength"):
        c4league.load_agent("club@100")
    with pytest.raises(UnknownAgent, match="Beginner, Novice"):
        c4league.load_agent("level:clob")


def test_nothing_in_a_league_changes_a_level(league, cli):
    member_named(league, "starter-v1", "starter-v98")
    cli("retire", "starter-v3", "--league", league.folder)
    result = cli("match", "Club", "random", "--games", 200, "--league", league.folder, "--json")
    assert (result.json["a"], len(league.entries("matches"))) == ("club", 1)
    assert list_levels(League.open(league.folder), USUAL).levels == LEVELS
    here, anywhere = c4league.load_agent("club", league.folder), c4league.load_agent("club")
    assert here.move("44", seed=1) == anywhere.move("44", seed=1)


def test_a_league_of_its_own_gains_levels_but_none_drifts(league, cli):
    flags = "--league", league.folder, "--no-bundled"
    league.folder.mkdir()
    assert "no levels" in cli("levels", *flags).out
    assert "no member is rated" in cli("move", "--agent", "club", *flags).refusal
    weak = publish_copy(league, "weak", bundled_league().member("ppo-v1"))
    rate_newcomer(league, weak)
    (first,) = list_levels(league, USUAL).levels
    assert (first.name, first.agent) == ("Beginner", "weak-v1@0~0.5")
    assert c4league.load_agent("beginner", league.folder, bundled=False).name == first.agent

    cli("match", first.agent, "random", "--games", 400, *flags)
    rate_newcomer(league, publish_copy(league, "strong", bundled_league().member("starter-v98")))
    kept, added = list_levels(league, USUAL).levels
    assert (kept, added.agent) == (first, "strong-v1@0~0.5")
    shutil.rmtree(weak.folder)
    assert list_levels(league, USUAL).levels == [added]


def test_another_board_gets_the_styles_around_its_own_members(league):
    rules, league = Rules(5, 4), League.open(league.folder, bundled=False)

    def instincts():
        return [resolve(name, league, rules).member.id for name in ("strong", "expert", "master")]

    with pytest.raises(UnknownAgent, match="5x4 has no levels, since the league has no member"):
        resolve("club", league, rules)
    first = publish_untrained(league, rules=rules)
    found = list_levels(league, rules).levels
    assert [(level.name, level.elo) for level in found] == [(name, None) for name in STYLES]
    assert not resolve("club", league, rules).storable
    for level in found:
        player = c4league.load_agent(level.agent, league.folder, bundled=False, rules=rules)
        assert player.move("151525", seed=1).action in range(5)
        assert player.move("151514", seed=1).column == 1

    publish_copy(league, "foe", first, exploits="toy-v1@0")
    others = [publish_copy(league, "toy", first) for _ in range(4)]
    award_title(league, others[2], None)
    assert instincts() == ["toy-v1"] * 3  # Somebody may be playing.
    levels._instincts.clear()
    assert instincts() == ["toy-v1", "toy-v3", "toy-v4"]
    league.retire("toy-v1")
    assert instincts() == ["toy-v2", "toy-v3", "toy-v4"]


def test_a_large_board_has_no_perfect_and_its_levels_name_its_line(league):
    rules = Rules(9, 9, 6)
    publish_untrained(league, rules=rules)
    told = {level.name: level.description for level in list_levels(league, rules).levels}
    assert list(told) == list(STYLES)[:-1]
    assert "your five in a row" in told["Beginner"]
    assert told["Champion"] == "Makes no mistake once 53 discs are on the board."
    assert c4league.load_agent("expert", league.folder, rules=rules).move("556677889").column == 4
    with pytest.raises(UnknownAgent, match="9x9x6 is too large for the level Perfect"):
        resolve("level:perfect", league, rules)
