from collections import Counter

import pytest

from benchmarks.solver.rules import KINDS, check_rules, check_solver, late_boards
from c4league.game.rules import every_set
from tests.support import SAMPLE_RULES

# All boards of a kind share one compilation. Odd and even heights and widths are among them.
BOARDS = {
    sample.in_a_row: [each for each in every_set() if each._numba_type_ == sample._numba_type_]
    for sample in SAMPLE_RULES
}


@pytest.mark.parametrize("in_a_row", BOARDS)
def test_each_kind_of_claim_and_late_scores_agree_with_plain_alpha_beta(in_a_row):
    total = Counter()
    for rules in BOARDS[in_a_row]:
        boards = late_boards(rules, 0, 30_000 // len(BOARDS[in_a_row]))
        counts = check_rules(rules, boards) + check_solver(rules, boards[:200])
        assert [kind for kind, verdict in counts if verdict == "wrong"] == [], rules
        total += counts
    assert sum(total[kind, "right"] > 5 for kind in KINDS) >= 7
    assert total["exact scores", "right"] > 100
