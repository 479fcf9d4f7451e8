import numpy as np
import pytest

from heterogene.metrics.networks import Level, edge_class_recovery, group_means, level_recovery
from heterogene.simulate import network_cohort


def network(*edges):
    matrix = np.eye(4)
    for i, j in edges:
        matrix[i, j] = matrix[j, i] = 0.5
    return matrix


def test_measures_worked_by_hand():
    means = np.array([[0.0] * 4, [10.0] * 4])
    networks = np.array([network((0, 1), (1, 2)), network((2, 3))])
    truth = Level(np.array([0, 0, 1, 1]), means, networks)
    estimate = Level(
        np.array([1, 1, 0, 2]),
        means[[1, 0, 1]] + [[3, 4, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]],
        np.array([network((2, 3)), network((0, 1), (0, 3)), network()]),
    )
    measured = level_recovery(estimate, truth)
    assert (measured.count, measured.count_is_right) == (3, False)
    assert measured.clustering_error == pytest.approx(1 / 6)
    assert measured.mean_error == pytest.approx(6 / 3)
    assert measured.network_error == pytest.approx((0 + 1 + np.sqrt(0.5)) / 3)
    assert measured.true_positive_rate == pytest.approx((1 + 0.5 + 0) / 3)
    assert measured.false_positive_rate == pytest.approx((0 + 0.25 + 0) / 3)

    without_networks = level_recovery(Level(estimate.labels, estimate.means), truth)
    assert without_networks.mean_error == pytest.approx(2)
    assert np.isnan(without_networks.true_positive_rate)


def test_a_groups_mean_weighs_its_subgroups():
    means = group_means(np.array([0.1, 0.6, 0.3]), np.array([[4.0], [7], [0]]), np.array([0, 1, 0]))
    np.testing.assert_allclose(means, [[1], [7]])


def test_edge_classes_on_chains():
    # The five own blocks have no edges, so those blocks' 45 edges are the particular ones.
    cohort = network_cohort(group_network="TD", subgroup_network="TD")
    called = np.zeros((100, 100), dtype=bool)
    called[[0, 1, 20, 98], [1, 2, 21, 99]] = True
    measured = edge_class_recovery(called | called.T, cohort)
    assert measured.power == pytest.approx(3 / 45)
    assert measured.false_discovery_rate == pytest.approx(1 / 4)
