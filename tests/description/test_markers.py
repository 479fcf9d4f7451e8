import numpy as np
import pandas as pd
import pytest
from scipy import stats

from heterogene.core.genes import GeneStatistics
from heterogene.description.markers import enrichment, marker_genes

N = 60
CLUSTER = np.repeat([1, 2], N // 2)


def markers_of(X, labels):
    return marker_genes(GeneStatistics.of(X.to_numpy(), labels - 1), X.columns)


def test_markers_are_ranked_by_cohens_d():
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(N, 30))).add_prefix("g")
    X["flat"] = 1.0
    X.loc[CLUSTER == 2, ["g3", "g7"]] += [3, 6]
    markers = markers_of(X, CLUSTER).query("cluster == 2 and direction == 'up'")
    assert list(markers["gene"][:2]) == ["g7", "g3"]
    t = stats.ttest_ind(X["g7"][30:], X["g7"][:30]).statistic
    assert markers["effect_size"].iloc[0] == pytest.approx(t * np.sqrt(2 / 30))
    assert markers_of(X, np.ones(N, int)).empty


def test_noise_gives_a_small_cluster_few_markers():
    X = pd.DataFrame(np.random.default_rng(2).normal(size=(N, 2000))).add_prefix("g")
    assert len(markers_of(X, np.repeat([1, 2], [56, 4]))) <= 4


def test_enrichment_is_fishers_test_among_the_measured_genes():
    genes = [f"g{i}" for i in range(200)]
    markers = pd.DataFrame({"cluster": 1, "direction": "up", "gene": genes[:10]})
    sets = {"hit": [*genes[4:20], "unmeasured"], "miss": genes[50:70], "tiny": genes[:2]}
    [row] = enrichment(markers, sets, genes).itertuples()
    expected = stats.fisher_exact([[6, 4], [10, 180]], alternative="greater").pvalue
    assert (row.gene_set, row.set_size, row.overlap) == ("hit", 16, 6)
    assert (row.p_value, row.q_value) == pytest.approx((expected, 2 * expected))
