import numpy as np
import pandas as pd
import pytest

from heterogene import analyze
from heterogene.cohort import COUNTS, Cohort
from heterogene.preparation import describe_scale, prepare

N, P = 60, 1500
HALF = np.arange(N) < N // 2


def sequenced(rates, reads, seed=0):
    """Counts, and the true factor that makes each sample's rates its expected counts."""
    random = np.random.default_rng(seed)
    factors = reads * random.uniform(0.5, 2, N) / rates.sum(axis=1)
    return pd.DataFrame(random.poisson(rates * factors[:, None]).astype(float)), factors


def one_population(seed=0):
    random = np.random.default_rng(seed)
    return np.exp(random.normal(0, 1.5, P) + random.normal(0, 0.3, (N, P)))


def with_globins(rates):
    shares = np.where(HALF, 0.1, 0.6)
    return np.c_[rates, np.outer(rates.sum(axis=1) * shares / (1 - shares), [0.5, 0.3, 0.2])]


def shift_between_halves(values, columns):
    part = values.to_numpy()[:, columns]
    return part[HALF].mean() - part[~HALF].mean()


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda counts: counts,
        lambda counts: np.log2(counts + 1),
        lambda counts: counts.div(counts.sum(axis=1), axis=0) * 1e6,
        lambda counts: counts / np.linspace(1.1, 9, P + 3),
    ],
    ids=["counts", "logged counts", "CPM", "counts by length"],
)
def test_a_few_abundant_genes_do_not_move_the_others(as_saved):
    counts, _ = sequenced(with_globins(one_population()), 3e6)
    assert abs(shift_between_halves(prepare(as_saved(counts)).values, slice(P))) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_globins_alone_make_no_signal_of_the_other_genes(seed):
    counts, _ = sequenced(with_globins(one_population(seed)), 3e6, seed)
    assert analyze(counts, network_method=None).genes["selected"][:P].mean() < 0.02


@pytest.mark.parametrize(("reads", "tolerance"), [(3e6, 0.03), (3e3, 0.08)], ids=["bulk", "cells"])
def test_sizes_follow_the_true_factors(reads, tolerance):
    counts, factors = sequenced(with_globins(one_population()), reads)
    prepared = prepare(counts)
    sizes = prepared.preparation.steps[0].sizes(
        counts[prepared.values.columns.astype(int)].to_numpy()
    )
    assert np.log(sizes / factors).std() < tolerance


def test_a_third_of_the_genes_raised_in_a_subtype_leaves_the_rest_level():
    rates = one_population()
    rates[HALF, :500] *= 4
    counts, _ = sequenced(rates, 1e7)
    logs = np.log2(counts)
    by_plain_median = logs.sub((logs - logs.mean()).median(axis=1), axis=0)
    plain = shift_between_halves(by_plain_median, slice(500, None))
    assert abs(shift_between_halves(prepare(counts).values, slice(500, None))) < abs(plain) / 4


def test_a_new_sample_of_any_composition_is_scaled_as_the_cohort_was():
    counts, _ = sequenced(with_globins(one_population()), 3e6)
    trained = prepare(counts[HALF])
    new = trained.preparation.apply(Cohort.of(counts[-1:])).cohort.values
    assert abs(new[0, :P].mean() - trained.values.to_numpy()[:, :P].mean()) < 0.05


def test_the_order_of_samples_and_genes_does_not_matter():
    counts, _ = sequenced(one_population(), 2e4)
    forwards, backwards = prepare(counts).values, prepare(counts.iloc[::-1, ::-1]).values
    pd.testing.assert_frame_equal(forwards, backwards.iloc[::-1, ::-1])


def test_a_table_that_its_reader_knows_for_counts_is_taken_so_until_it_is_logged():
    estimates = pd.DataFrame(one_population() * 100)
    assert describe_scale(estimates) != "counts"
    estimates.attrs[COUNTS] = True
    assert describe_scale(estimates) == "counts"
    assert analyze(estimates, network_method=None).model.preparation.transform == "counts"
    assert describe_scale(np.log2(estimates + 1)).startswith("already")
