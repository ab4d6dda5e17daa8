import numpy as np

from benchmarks.solver.rules import check_rules, late_boards, plain_scores
from c4league.solver import Solver


def test_each_kind_of_claim_agrees_with_plain_alpha_beta():
    claims, faults = check_rules(late_boards(np.random.default_rng(0), 50_000, 26))
    assert faults.total() == 0
    assert sum(count > 20 for count in claims.values()) >= 6


def test_late_scores_agree_with_plain_alpha_beta():
    boards = late_boards(np.random.default_rng(1), 10_000, 28)
    assert Solver(table_bytes=1 << 16).scores(boards).tolist() == plain_scores(boards).tolist()
