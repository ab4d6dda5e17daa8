import json
import shutil

import pytest

from c4league.agents.kinds import MemberSpec
from c4league.arena.ladder import keep_match, play_off, rate_newcomer
from c4league.arena.match import MatchPlan
from c4league.errors import UnknownAgent
from c4league.game.rules import USUAL
from c4league.league.card import Member
from c4league.league.listing import list_members
from c4league.league.matches import Match, Pair
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.league.titles import award_title, best_member, title_holder
from c4league.names.resolving import list_levels
from tests.support import bundled_league, publish_copy, publish_untrained


def rated(league, member):
    rate_newcomer(league, member)
    return member


def test_best_passes_only_on_a_clear_win_and_goes_back_on_retirement(league, champion, cli):
    weak = rated(league, publish_untrained(league))
    assert best_member(league, USUAL) == weak
    strong = rated(league, publish_copy(league, "strong", champion))
    twin = rated(league, publish_copy(league, "twin", champion))
    listed = list_members(league, USUAL).members
    assert [(member.id, member.best) for member in listed] == [
        (strong.id, True),
        (twin.id, False),
        (weak.id, False),
    ]
    assert listed[0].elo_low > listed[2].elo_high
    assert listed[1].elo_from_best_low < 0 < listed[1].elo_from_best_high < 50
    assert listed[2].elo_from_best == pytest.approx(listed[2].elo - listed[0].elo, abs=0.2)

    retired = cli("retire", strong.id, "--league", league.folder, "--no-bundled")
    assert f"{twin.id} is now best." in retired.out
    assert [member.id for member in list_members(league, USUAL).members] == [twin.id, weak.id]
    assert cli("match", strong.id, "random", "--games", 2, "--league", league.folder).status == 0
    assert best_member(league, USUAL) == twin


def test_a_new_league_has_levels_that_vary_and_a_short_match_adds_none(league, champion, cli):
    rated(league, publish_untrained(league))
    rated(league, publish_copy(league, "strong", champion))
    cli("match", "toy-v1@5~1", "random", "--games", 2, "--league", league.folder, "--no-bundled")
    levels = [level.agent for level in list_levels(league, USUAL).levels]
    assert levels == ["toy-v1@0~0.5", "strong-v1@0~0.5"]


def test_a_narrow_win_leaves_best_where_it_is(league):
    holder = rated(league, publish_untrained(league))
    newcomer = publish_untrained(league, seed=1)
    a, b = MemberSpec(newcomer), MemberSpec(holder)

    def add_games(seed, won, lost):
        pairs = [Pair(f"{seed} {n}", "", *[2 * (n < won)] * 2) for n in range(won + lost)]
        keep_match(league, MatchPlan(a, b, 0), Match(a=a.side, b=b.side, seed=seed, pairs=pairs))

    add_games(1, won=61, lost=39)  # Clear at 95%, which one equal in forty would manage.
    add_games(1, won=61, lost=39)
    assert best_member(league, USUAL) == holder
    add_games(2, won=70, lost=30)
    assert best_member(league, USUAL) == newcomer


def test_a_title_won_without_the_bundled_members_does_not_displace_them(league, champion):
    rated(league, publish_untrained(league))
    assert best_member(League.open(league.folder), USUAL) == champion


def test_a_newcomer_is_rated_even_if_the_holder_is_broken_or_gone(league):
    holder = rated(league, publish_untrained(league))
    broken = publish_copy(league, "broken", holder)
    shutil.rmtree(holder.folder)
    (broken.folder / "policy_state.msgpck").unlink()
    newcomer = rated(league, publish_untrained(league, "new", seed=1))
    assert {m.id: m.rated_games for m in list_members(league, USUAL).members}[newcomer.id] >= 200


@pytest.mark.parametrize("damaged", range(5))
def test_a_truncated_title_file_leaves_best_where_it_was(league, champion, caplog, damaged):
    holder = None
    for _ in range(5):
        holder, before = publish_copy(league, "run", champion), holder
        award_title(league, holder, won_from=before)
    publish_copy(league, "newest", champion)
    path = league.entries("titles")[damaged]
    path.write_text(path.read_text()[:30])
    assert best_member(league, USUAL) == holder
    assert path.name in caplog.text


def test_a_truncated_title_counts_only_in_the_line_that_it_was_won_in(league, champion):
    rated(league, publish_untrained(league))
    strong = rated(league, publish_copy(league, "strong", champion))
    for path in league.entries("titles"):
        path.write_text("")
    assert (best_member(league, USUAL), best_member(League.open(league.folder), USUAL)) == (
        strong,
        champion,
    )


def test_an_exploiter_is_never_best_even_where_nobody_holds_the_title(league, champion):
    card = publish_copy(league, "exploiter", champion).folder / "member.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"exploits": "someone@0"}))
    exploiter = rated(league, Member.read(card.parent))
    assert [member.best for member in list_members(league, USUAL).members] == [False]
    with pytest.raises(UnknownAgent, match="only exploiters"):
        best_member(league, USUAL)
    award_title(league, exploiter, won_from=None)  # As an earlier release would have.
    weak = publish_untrained(league)
    assert best_member(league, USUAL) == weak
    assert best_member(league, USUAL) == rated(league, weak)


def opponents_of(league, member):
    name = MemberSpec(member).name
    met = {pair: counts for pair, counts in stored_results(league, USUAL).items() if name in pair}
    return {(set(pair) - {name}).pop(): 2 * sum(counts) for pair, counts in met.items()}


def test_a_newcomer_plays_mostly_near_its_strength_and_not_a_far_stronger_best(league, champion):
    league = League.open(league.folder)
    member = rated(league, publish_copy(league, "run", league.member("starter-v1")))
    games, ratings = opponents_of(league, member), fit_ratings(stored_results(league, USUAL))
    near = [games[name] for name in games if abs(ratings[name].elo - ratings["run-v1@0"].elo) < 250]
    assert sum(near) > 0.7 * sum(games.values())
    assert MemberSpec(champion).name not in games
    assert abs(ratings["run-v1@0"].elo - ratings["starter-v1@0"].elo) < 40


def test_a_strong_first_member_is_rated_by_more_than_a_sweep_of_random(league):
    member = rated(league, publish_copy(league, "run", bundled_league().member("starter-v3")))
    (listed,) = list_members(league, USUAL).members
    assert (listed.elo_bound, listed.elo) == (None, pytest.approx(960, abs=100))
    assert "negamax-4" in opponents_of(league, member)


def test_a_sweep_of_random_makes_no_level(league, champion, cli):
    member = publish_copy(league, "run", champion)
    flags = "--league", league.folder, "--no-bundled", "--json"
    assert cli("match", f"{member.id}@0~0.1", "random", *flags).json["bound"] == "lower"
    assert list_levels(league, USUAL).levels == []


def test_a_play_off_puts_close_members_in_order_and_passes_the_title(league):
    weaker, stronger = (
        publish_copy(league, "run", bundled_league().member(name))
        for name in ("starter-v90", "starter-v92")
    )
    award_title(league, weaker, won_from=None)
    a, b = MemberSpec(weaker), MemberSpec(stronger)
    lucky = [Pair(str(n), "", *[2 * (n < 27)] * 2) for n in range(50)]
    keep_match(league, MatchPlan(a, b, 0), Match(a=a.side, b=b.side, seed=0, pairs=lucky))
    assert play_off(league, USUAL, [weaker, stronger]) == stronger.id
    assert [member.id for member in list_members(league, USUAL).members] == [stronger.id, weaker.id]


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_a_command_that_moves_best_says_so_and_records_it(league, champion, cli, command):
    strong, weak = publish_copy(league, "strong", champion), publish_untrained(league)
    assert best_member(league, USUAL) == weak  # The newest, since nobody is rated.
    words = command, strong.id, "random", "--games", 20, "--league", league.folder, "--no-bundled"
    assert f"{strong.id} is now best." in cli(*words).out
    assert title_holder(league, USUAL) == strong
    assert cli(*words, "--json").json["new_best"] is None
