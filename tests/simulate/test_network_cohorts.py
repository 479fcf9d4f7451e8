import numpy as np
import pytest

from heterogene import InputError
from heterogene.simulate import NETWORK_DESIGNS, PAIRINGS, network_cohort


def block(matrix, index):
    genes = slice(10 * index, 10 * index + 10)
    return matrix[genes, genes]


@pytest.mark.parametrize("design", [name for name in NETWORK_DESIGNS if name != "skewed"])
def test_samples_follow_the_stated_truth(design):
    cohort = network_cohort(design, size_factor=30, n_genes=20)
    for k, (mean, covariance) in enumerate(zip(cohort.means, cohort.covariances, strict=True)):
        whitened = np.linalg.solve(
            np.linalg.cholesky(covariance), (cohort.X[cohort.labels == k] - mean).T
        )
        np.testing.assert_allclose(whitened.mean(axis=1), 0, atol=0.07)
        np.testing.assert_allclose(np.cov(whitened), np.eye(20), atol=0.1)


def test_the_papers_sizes_and_means():
    cohort = network_cohort()
    assert np.bincount(cohort.labels).tolist() == [250, 200, 150, 250, 150]
    assert np.bincount(cohort.group_labels).tolist() == [600, 400]
    expected = [[0, 0, 2], [2, -2, 2], [-2, 2, 2], [2, 2, 0], [-2, -2, 0]]
    assert np.array_equal(cohort.means, np.repeat(expected, [8, 8, 84], axis=1))
    assert np.array_equal(network_cohort("balanced").means, cohort.means[1:])


@pytest.mark.parametrize("pairing", PAIRINGS)
@pytest.mark.parametrize("scale", ["unit", "literal"])
def test_two_networks_of_a_level_differ_in_their_own_blocks(pairing, scale):
    for level in network_cohort("imbalanced", *pairing, scale).levels:
        differing = [b for b in range(10) if np.any(block(level[0] - level[-1], b))]
        assert differing == [0, len(level) - 1]
        assert np.linalg.eigvalsh(level).min() > 0


def test_each_kind_of_block():
    cohort = network_cohort(group_network="PL", scale="literal")
    power_law, neighbours = (block(level[0], 9) for level in cohort.levels)
    weights = np.abs(power_law - np.diag(power_law.diagonal()))
    assert np.count_nonzero(weights) == 2 * 17
    assert 0.5 <= weights[weights > 0].min() < weights.max() <= 1
    np.testing.assert_allclose(power_law.diagonal(), weights.sum(axis=1) + 0.1)
    assert np.count_nonzero(neighbours, axis=1).max() == 3

    unit = block(network_cohort(group_network="PL").group_precisions[0], 9)
    degrees = 1.5 * weights.sum(axis=1)
    np.testing.assert_allclose(
        np.abs(unit), np.eye(10) + weights / np.sqrt(np.outer(degrees, degrees))
    )
    chain = network_cohort(group_network="TD").group_precisions[0]
    assert np.array_equal(block(chain, 0), np.eye(10))
    assert np.all(block(chain, 1).diagonal(1) == 0.3)


def test_network_only_differs_in_nothing_else():
    cohort = network_cohort("network_only")
    assert cohort.X.shape == (900, 50)
    assert not cohort.means.any()
    np.testing.assert_allclose(cohort.covariances.diagonal(axis1=1, axis2=2), 1)
    spread = np.ptp(cohort.covariances, axis=0)
    assert spread[:30].max() < 1e-12
    assert spread[30:].max() > 0.5


def test_skewed_is_a_monotone_image_of_the_imbalanced_design():
    np.testing.assert_allclose(2 * np.log(network_cohort("skewed").X), network_cohort().X)


@pytest.mark.parametrize(
    "bad", [{"design": "x"}, {"group_network": "x"}, {"n_genes": 25}, {"size_factor": 0}]
)
def test_refusals_name_the_parameter(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        network_cohort(**bad)
