from itertools import combinations

import numpy as np
import pytest

from heterogene import metrics
from heterogene.errors import InputError

TRUTH = ["a", "a", "a", "a", "b", "b"]
LABELS = [0, 0, 0, 1, 1, 2]


def test_pair_indices_match_a_count_of_pairs():
    pairs = list(combinations(range(6), 2))
    true, found = (np.array([part[i] == part[j] for i, j in pairs]) for part in (TRUTH, LABELS))
    assert metrics.rand_index(TRUTH, LABELS) == pytest.approx(np.mean(true == found))
    assert metrics.jaccard_index(TRUTH, LABELS) == (true & found).sum() / (true | found).sum()


def test_f_score_and_purity_of_a_worked_example():
    assert metrics.f_score(TRUTH, LABELS) == pytest.approx(4 / 6 * 6 / 7 + 2 / 6 * 2 / 3)
    assert metrics.purity(TRUTH, LABELS) == pytest.approx(5 / 6)


def test_singletons_agree_with_themselves():
    assert metrics.jaccard_index([0, 1, 2], [2, 1, 0]) == 1


def test_means_over_runs():
    signal, supports = [1, 1, 0, 0], [[1, 1, 0, 0], [1, 0, 1, 1]]
    assert metrics.mean_cluster_count([TRUTH, LABELS]) == 2.5
    assert metrics.mean_selected_genes(supports) == 2.5
    assert metrics.selection_accuracy(signal, supports) == 5 / 8
    with pytest.raises(InputError):
        metrics.selection_accuracy(signal, [1])
