import numpy as np
import pandas as pd
import pytest

from heterogene.cohort import Cohort
from heterogene.errors import InputError
from heterogene.preparation import prepare

rng = np.random.default_rng(1)
GENES = [f"g{at}" for at in range(500)]
LOGS = pd.DataFrame(rng.normal(7, 2, 500) + rng.normal(0, 0.7, (90, 500)), columns=GENES)
COUNTS = (2**LOGS * rng.uniform(10, 40, (90, 1))).round()


def replayed(training, new, aliases=None, needed=()):
    return prepare(training[:60]).preparation.apply(Cohort.of(new, aliases=aliases or {}), needed)


@pytest.mark.parametrize("values", [LOGS, 2**LOGS, COUNTS])
def test_alone_as_in_a_batch_and_as_in_training(values):
    values = values.mask(np.random.default_rng(0).random(values.shape) < 0.03)
    batch = replayed(values, values.iloc[:, ::-1])
    np.testing.assert_allclose(batch.cohort.values[:60], prepare(values[:60]).values)
    np.testing.assert_array_equal(
        replayed(values, values[70:71]).cohort.values, batch.cohort.values[70:71]
    )
    np.testing.assert_array_equal(batch.cohort.missing, values.isna())
    assert set(batch.flags) == {"ok"}


def test_missing_genes_are_filled_and_leave_the_library_size_unbiased():
    whole, part = replayed(COUNTS, COUNTS[60:]), replayed(COUNTS, COUNTS.iloc[60:, :300])
    assert part.coverage == 0.6
    np.testing.assert_allclose(
        part.cohort.values[0, 300:], prepare(COUNTS[:60]).values.mean()[300:]
    )
    assert abs((part.cohort.values - whole.cohort.values)[:, :300].mean()) < 0.05
    assert set(part.flags) == {"ok"}


def test_coverage_counts_the_genes_that_the_model_needs():
    with pytest.raises(InputError, match=r"Found 50 of 500 genes \(10%\)"):
        replayed(LOGS, LOGS.iloc[:, :50])
    panel = replayed(LOGS, LOGS.iloc[:, :50], needed=GENES[:40])
    assert panel.coverage == 1
    assert set(panel.flags) == {"ok"}


def test_a_panel_of_highly_expressed_genes_is_on_the_same_scale():
    highest = list(LOGS.mean().nlargest(60).index)
    assert set(replayed(LOGS, LOGS.loc[60:, highest], needed=highest).flags) == {"ok"}


def test_genes_match_through_aliases():
    aliases = {f"probe{gene}": (gene.upper(),) for gene in GENES}
    new = replayed(LOGS, LOGS.add_prefix("probe"), aliases)
    np.testing.assert_array_equal(new.cohort.values, LOGS)


def test_a_mostly_missing_sample_is_reported():
    values = LOGS[60:62].copy()
    values.iloc[0, 100:] = np.nan
    new = replayed(LOGS, values)
    assert list(new.flags) == ["too_few_genes", "ok"]
    assert "no value in 1 sample" in new.warnings[0]


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (LOGS, 2**LOGS),
        (LOGS, LOGS * np.log(2)),
        (LOGS, LOGS + 3),
        (LOGS, (LOGS - LOGS.mean()) / LOGS.std()),
        (LOGS - LOGS.mean(), (LOGS - LOGS.mean()) * 3),
        (2**LOGS, LOGS),
        (COUNTS, LOGS),
        (COUNTS, COUNTS * 0),
        (np.log2(COUNTS // 100 + 1), COUNTS),
    ],
)
def test_another_scale_is_flagged(training, new):
    result = replayed(training, new[60:])
    assert set(result.flags) == {"other_scale"}
    assert "another scale" in result.warnings[-1]
    assert np.isfinite(result.cohort.values).all()
