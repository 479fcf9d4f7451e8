"""Resamples that cannot be clustered as asked."""

import numpy as np
import pytest

from heterogene import BiRClust, InputError, MixedClust, PRclust, SparseKMeans, SubtypeFinder
from heterogene.clustering import selection_frequency

TWINS = np.random.default_rng(0).normal(size=(5, 30)).repeat(2, axis=0)


@pytest.mark.parametrize("method", [BiRClust, MixedClust, SparseKMeans, PRclust])
def test_they_are_left_out_however_many_they_are(method):
    with pytest.warns(UserWarning, match=r"1[1-9] of 20 runs failed") as caught:
        shares = selection_frequency(method(n_clusters=5), TWINS, 20, subsample=0.6)
    assert len(caught) == 1
    assert ((shares >= 0) & (shares <= 1)).all()


def test_if_all_fail_there_are_no_shares():
    with pytest.warns(UserWarning, match="3 of 3 runs failed"):
        assert np.isnan(selection_frequency(SubtypeFinder(4), TWINS, 3, subsample=0.3)).all()


def test_what_the_whole_cohort_cannot_give_is_refused():
    with pytest.raises(InputError, match="20 clusters of 10 samples"):
        selection_frequency(SparseKMeans(20), TWINS, 3, subsample=0.5)
