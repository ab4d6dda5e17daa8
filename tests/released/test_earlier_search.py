"""Games of `ID@N` that a release stored were played with a weaker search."""

from c4league.league.results import stored_results
from c4league.league.store import League
from tests.released.support import unpack


def test_they_count_for_an_agent_of_their_own(cli, tmp_path):
    league = League.open(unpack(tmp_path) / "checkpoints", bundled=False)
    old, new = (("negamax-1", f"search-v1@5~1{mark}") for mark in (" (search 1)", ""))
    before = stored_results(league)
    assert (sum(before[old]), new in before) == (50, False)

    same = ("search-v1@5~1", "negamax-1", "--games", 100, "--seed", 1, "--no-bundled", "--json")
    assert cli("tournament", *same).json["games_played"] == 100
    after = stored_results(league)
    assert (after[old], sum(after[new])) == (before[old], 50)
    assert cli("tournament", *same).json["games_played"] == 0
