"""What a release stored with its weaker search, and with its own best member."""

from c4league.game.rules import USUAL
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.league.titles import award_title, title_holder
from tests.released.support import unpack
from tests.support import publish_copy


def test_games_of_its_search_count_for_an_agent_of_their_own(cli, tmp_path):
    league = League.open(unpack(tmp_path) / "checkpoints", bundled=False)
    old, new = (("negamax-1", f"search-v1@5~1{mark}") for mark in (" (search 1)", ""))
    before = stored_results(league, USUAL)
    assert (sum(before[old]), new in before) == (50, False)

    same = ("search-v1@5~1", "negamax-1", "--games", 100, "--seed", 1, "--no-bundled", "--json")
    assert cli("tournament", *same).json["games_played"] == 100
    after = stored_results(league, USUAL)
    assert (after[old], sum(after[new])) == (before[old], 50)
    assert cli("tournament", *same).json["games_played"] == 0


def test_a_title_that_was_won_from_the_releases_best_still_stands(league):
    league = League.open(league.folder)
    own = publish_copy(league, "mine", earlier := league.member("starter-v98"))
    award_title(league, own, won_from=earlier)
    assert title_holder(league, USUAL) == own
