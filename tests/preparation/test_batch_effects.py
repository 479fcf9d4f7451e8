import numpy as np
import pandas as pd
import pytest

from heterogene.cohort import Cohort
from heterogene.preparation.adjustment import fit_trends
from heterogene.preparation.batch_effects import batch_effects

rng = np.random.default_rng(0)
BATCHES = np.repeat([0, 1], 100)
# One batch has 85% of the first class, and the other 15%.
CLASSES = np.repeat([0, 1, 0, 1], [85, 15, 15, 85])
TRUTH = rng.normal(size=(200, 300)) + np.outer(CLASSES, rng.normal(0, 2, 300))
SCALES = np.exp(rng.normal(0, 0.3, (2, 300)))
SEEN = TRUTH * SCALES[BATCHES] + rng.normal(0, 2, (2, 300))[BATCHES]


def adjusted(values, classes=None):
    factors, shifts = batch_effects(values.copy(), BATCHES, np.ones(300, dtype=bool), classes)
    return values * factors[BATCHES] + shifts[BATCHES], factors


@pytest.mark.parametrize("classes", [None, CLASSES])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_planted_effects_are_undone_whatever_the_mix(classes, gaps):
    values = np.where(np.random.default_rng(1).random(SEEN.shape) < gaps, np.nan, SEEN)
    result, factors = adjusted(values, classes)
    means = pd.DataFrame(result).groupby([CLASSES, BATCHES]).mean()
    # Centring each batch would leave 1.4 between its samples of a class and the other's.
    assert (means.loc[0, 0] - means.loc[0, 1]).std() < 0.5
    assert np.log(factors[0] * SCALES[0] / (factors[1] * SCALES[1])).std() < 0.2


def test_genes_that_a_batch_lacks_or_holds_constant_stay_finite():
    values = SEEN.copy()
    values[:100, 0], values[:100, 1], values[:, 2] = np.nan, 0, BATCHES
    result, factors = adjusted(values)
    assert np.isfinite(result[:, 1:]).all()
    assert np.isfinite(result[100:, 0]).all()
    assert factors.max() < 4


def test_trends_are_those_of_least_squares():
    table = pd.DataFrame(rng.normal(size=(200, 2)) @ [[1, 50], [0, 30]], columns=["a", "b"])
    cohort = Cohort.of(pd.DataFrame(SEEN), annotations=table)
    trends = fit_trends(cohort, ["a", "b"], [np.eye(2)[BATCHES]])
    expected = np.linalg.lstsq(np.c_[table, np.ones(200), BATCHES], SEEN)[0][:2]
    np.testing.assert_allclose([each.slopes for each in trends], expected, atol=1e-9)
