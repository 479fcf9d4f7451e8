from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from heterogene import analyze
from heterogene.cohort import Cohort
from heterogene.description import describe
from heterogene.description.gradients import find_gradients
from heterogene.subtypes import Level, SubtypeTree


def cohort_of(values):
    return Cohort.of(pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0))


def tree_of(cohort, flags="ok", **levels):
    """Each level is given as its labels, and its distinct nodes."""
    built = []
    for name, (labels, nodes) in levels.items():
        distinct = np.isin(np.arange(labels.max() + 1), nodes)
        parent = built[-1].name if built else None
        built.append(Level(name, labels, np.ones(len(labels)), parent, distinct=distinct))
    return SubtypeTree(cohort.samples, tuple(built), flags)


def continuum(n=120):
    """The first 20 genes rise along it, and the next 20 fall."""
    truth = np.linspace(-2, 2, n)
    slopes = np.r_[np.ones(20), -np.ones(20), np.zeros(160)]
    noise = np.random.default_rng(0).normal(size=(n, 200))
    return cohort_of(8 + np.outer(truth, slopes) + noise), truth


def listed(gradients):
    return gradients.places.groupby(["level", "id"]).size().to_dict()


@pytest.mark.parametrize("k", [2, 3, 5])
def test_slices_of_one_line_are_one_gradient_which_is_listed_under_cluster(k):
    cohort, truth = continuum()
    slices = (np.arange(120) * k // 120, [])
    found = find_gradients(cohort, tree_of(cohort, group=slices, cluster=slices, subgroup=slices))
    [((level, node), size)] = listed(found).items()
    assert (level, size) == ("cluster", 120)
    position = found.places["position"]
    assert np.corrcoef(position, truth)[0, 1] * (1 if node == k else -1) > 0.97
    assert (position.mean(), position.std(ddof=0)) == pytest.approx((0, 1))
    expected = np.corrcoef(position, cohort.values.T)[0, 1:]
    assert_allclose(found.correlations[f"gradient_cluster_{node}"], expected, atol=1e-9)


def test_three_corners_need_two_gradients():
    labels = np.arange(90) % 3
    values = np.random.default_rng(0).normal(size=(90, 60)) + 2 * (
        np.arange(60) % 3 == labels[:, None]
    )
    cohort = cohort_of(values)
    assert len(listed(find_gradients(cohort, tree_of(cohort, cluster=(labels, []))))) == 2


def test_each_graded_division_has_only_its_own_samples():
    cohort, _ = continuum()
    thirds, finer = np.arange(120) // 40, np.repeat([0, 1, 2, 3], [40, 40, 25, 15])
    tree = tree_of(cohort, cluster=(thirds, [2]), subgroup=(finer, []))
    assert listed(find_gradients(cohort, tree)) == {("cluster", 2): 80, ("subgroup", 4): 40}
    assert find_gradients(cohort, tree_of(cohort, cluster=(thirds, [0, 1, 2]))).places.empty


def test_halves_of_noise_in_many_genes_show_no_gap():
    cohort = cohort_of(np.random.default_rng(0).normal(size=(40, 5000)))
    labels = (np.arange(40) >= 30).astype(int)
    position = find_gradients(cohort, tree_of(cohort, cluster=(labels, []))).places["position"]
    assert position[labels == 1].min() < position[labels == 0].max()


def test_an_outlier_is_placed_and_moves_no_other_sample():
    cohort, truth = continuum()
    flags = np.where(np.arange(120) == 0, "outlier", "ok")
    tree = tree_of(cohort, flags, cluster=((truth > 0).astype(int), []))
    before = find_gradients(cohort, tree).places["position"]
    wild = replace(cohort, values=cohort.values + 500 * (flags == "outlier")[:, None])
    after = find_gradients(wild, tree).places["position"]
    assert_allclose(after[1:], before[1:])
    assert np.isfinite(after[0])


def test_found_known_and_predicted_labels_are_described_alike():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [35, 25])
    cohort = cohort_of(8 + random.normal(size=(60, 80)) + 3 * np.outer(labels, np.arange(80) < 20))
    clinical = pd.DataFrame({"age": random.normal(50 + 9 * labels, 5)}, cohort.samples)
    found = analyze(cohort.table(), clinical, network_method=None, transform="none", jobs=1)
    known = pd.DataFrame({"sample": cohort.samples, "cluster": labels + 1})
    for table in (known, found.predict(cohort.table())):
        described = describe(replace(cohort, annotations=clinical), SubtypeTree.from_tables(table))
        assert_frame_equal(described.markers, found.markers, atol=1e-4)
        assert_frame_equal(described.comparison.tests[:1], found.clinical[:1])
        assert described.gradients is None
