from itertools import islice

import numpy as np
import pytest
import torch

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.agents.kinds import MemberSpec, NegamaxSpec, RandomSpec
from c4league.agents.player import load_player, player_of
from c4league.arena.games import play_pairs
from c4league.arena.openings import openings
from c4league.arena.statistics import estimate_elo
from c4league.game.bitboard import PLAYING, legal_mask, plies, statuses
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, Rules
from c4league.league.checkpoint import read_weights
from c4league.league.matches import pair_counts
from c4league.nets.compiled import CompiledNetwork
from c4league.nets.residual import ResidualNetwork
from c4train.play.pool import Opponent, Pool, by_opponent_and_seat
from c4train.search import recipe
from c4train.search.exploiting import ExploitingRound, games_against
from c4train.search.learning.learner import Learner
from c4train.search.learning.replay import ReplayBuffer, new_samples
from c4train.search.networks.cache import CachedNetwork
from c4train.search.networks.narrow import NarrowDesign
from c4train.search.selfplay import Round
from c4train.search.settings import BATCH_SIZE, LEARNING_RATE, SearchSettings
from c4train.search.targets import Turn, to_samples
from tests.support import bundled_league, live_positions, random_weights

SETTINGS = SearchSettings(simulations=12)


def learner_of(network, rate=LEARNING_RATE, batch_size=BATCH_SIZE):
    return Learner(network, SETTINGS, rate, batch_size)


def compiled(network):
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    return NarrowDesign(network.rules, weights).network()


def self_play(learner, pool, rounds, generator):
    for number in range(rounds):
        samples = Round(compiled(learner.network), pool, SETTINGS, generator).play()
        learner.learn(samples, number / rounds, generator)


def test_a_few_seconds_of_self_play_halve_the_mistakes():
    torch.manual_seed(0)
    generator, learner = (
        np.random.default_rng(0),
        learner_of(ResidualNetwork(USUAL, 32, 1)),
    )
    pool = Pool({"random": Opponent(RandomSpec(USUAL))})
    labelled = read_labelled(BUNDLED_SET)

    def mistakes():
        actions = compiled(learner.network)(labelled.boards)[0].argmax(axis=1)
        outcomes = np.sign(labelled.scores)
        return (outcomes[np.arange(len(actions)), actions] < outcomes.max(axis=1)).mean()

    before = mistakes()
    self_play(learner, pool, 10, generator)
    assert mistakes() < before / 2


def test_a_few_seconds_of_exploiting_beat_a_trained_member():
    target = MemberSpec(bundled_league().member("starter-v3"))
    network = ResidualNetwork(USUAL, **target.member.card.network)
    network.load_state_dict({n: torch.tensor(w) for n, w in read_weights(target.member).items()})
    generator, learner = np.random.default_rng(0), learner_of(network, rate=0.4 * LEARNING_RATE)
    pool = Pool({"target": Opponent(target)})

    samples = ExploitingRound(compiled(network), pool, 256, generator).play()
    assert (statuses(USUAL, samples["board"].copy()) == PLAYING).all()
    assert not samples["policy"][~legal_mask(USUAL, samples["board"].copy())].any()
    seats = by_opponent_and_seat(pool.take_outcomes())["target"]
    assert [sum(seats[seat].values()) for seat in ("first", "second")] == [8, 8]

    for number in range(10):
        samples = ExploitingRound(compiled(network), pool, 256, generator).play()
        learner.learn(samples, number / 10, generator)
    exploiter = player_of(target, compiled(network))
    pairs = play_pairs(
        exploiter, load_player(target), list(islice(openings(USUAL, 0), 500)), seed=0
    )
    assert estimate_elo(pair_counts(pairs)).low > 0


def test_a_round_against_a_large_search_has_few_games(champion):
    targets = [MemberSpec(champion, effort=effort) for effort in (0, 200, 5000)]
    assert [games_against(target) for target in targets] == [256, 32, 2]
    pool, network = Pool({"target": Opponent(MemberSpec(champion))}), random_weights(0)
    ExploitingRound(CompiledNetwork(USUAL, network), pool, 2, np.random.default_rng(0)).play()
    assert pool.take_outcomes().total() == 2


def test_a_value_target_takes_its_share_of_what_followed():
    def turn(value, played_value, trace):
        boards, policies = np.zeros((1, 2), int), np.zeros((1, 7))
        return Turn(np.array([0]), boards, policies, *np.array([[value], [played_value], [trace]]))

    # The last mover has a proven win, so the move before it, valued at 0.2, was worth -1.
    game = [turn(0.5, -0.1, trace=0.5), turn(0.2, 0.2, trace=0.5), turn(1, 1, trace=0)]
    assert to_samples(USUAL, game, 1)["value"][::-1] == pytest.approx([0.75, -0.4, 1])


def test_a_round_is_full_even_if_its_openings_are_too_short_to_differ():
    pool, generator = Pool({"random": Opponent(RandomSpec(USUAL))}), np.random.default_rng(0)
    network, settings = (
        CompiledNetwork(USUAL, random_weights(0)),
        SETTINGS.changed(longest_opening=4),
    )
    samples = Round(network, pool, settings, generator).play()
    assert (plies(USUAL, samples["board"].copy()) <= 4).sum() > recipe.GAMES_A_ROUND
    assert pool.take_outcomes().total() == recipe.POOL_GAMES_A_ROUND


def test_a_position_is_trained_on_as_often_as_asked_however_large_the_batch():
    learner = learner_of(ResidualNetwork(USUAL, 16, 1), batch_size=1000)
    samples, generator = new_samples(USUAL, 100), np.random.default_rng(0)
    trained = [bool(learner.learn(samples, 0, generator)) for _ in range(8)]
    assert (learner.steps, trained) == (2, [True, False, False, False] * 2)


def test_the_buffer_keeps_only_the_newest_and_restores_them():
    samples, buffer, restored = (
        new_samples(USUAL, 1000),
        ReplayBuffer(USUAL, 100),
        ReplayBuffer(USUAL, 100),
    )
    samples["value"] = np.arange(1000)
    for part in np.array_split(samples, 30):
        buffer.add(part)
    restored.restore(buffer.contents(), buffer.added)
    generator = np.random.default_rng(0)
    for each in (buffer, restored):
        assert set(each.ring["value"][each.draw(5000, generator)]) == set(range(900, 1000))


def test_the_cache_changes_no_answer():
    network, boards = CompiledNetwork(USUAL, random_weights(0)), as_boards(live_positions(2000))
    cached = CachedNetwork(USUAL, network)
    for batch in (boards[:1500], boards[500:]):
        np.testing.assert_equal(cached(batch), network(batch))


def test_self_play_and_exploiting_learn_on_another_board():
    torch.manual_seed(0)
    rules, generator = Rules(8, 5), np.random.default_rng(0)
    learner, pool = (
        learner_of(ResidualNetwork(rules, 32, 1)),
        Pool({"random": Opponent(RandomSpec(rules))}),
    )

    def score():
        ours, theirs = (
            player_of(RandomSpec(rules), compiled(learner.network)),
            load_player(NegamaxSpec(rules, 2)),
        )
        pairs = play_pairs(ours, theirs, list(islice(openings(rules, 0), 200)), seed=0)
        return sum(pair.points for pair in pairs) / 800

    before = score()
    self_play(learner, pool, 5, generator)
    assert before < 0.2 < 0.5 < score()
    samples = ExploitingRound(compiled(learner.network), pool, 16, generator).play()
    assert not samples["policy"][~legal_mask(rules, samples["board"].copy())].any()
