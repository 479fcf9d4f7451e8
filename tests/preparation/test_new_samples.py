import json

import numpy as np
import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.preparation import Preparation, prepare

rng = np.random.default_rng(1)
GENES = [f"g{at}" for at in range(500)]
LOGS = pd.DataFrame(rng.normal(7, 2, 500) + rng.normal(0, 0.7, (90, 500)), columns=GENES)
COUNTS = (2**LOGS * rng.uniform(10, 40, (90, 1))).round()


def trained(values):
    return prepare(values[:60]).preparation


@pytest.mark.parametrize("values", [LOGS, 2**LOGS, COUNTS])
def test_alone_as_in_a_batch_and_as_in_training(values):
    values = values.mask(np.random.default_rng(0).random(values.shape) < 0.03)
    cohort = prepare(values[:60])
    batch = cohort.preparation.apply(values.iloc[:, ::-1])
    np.testing.assert_allclose(batch.values[:60], cohort.values)
    np.testing.assert_array_equal(
        cohort.preparation.apply(values[70:71]).values, batch.values[70:71]
    )
    assert not batch.off_scale.any()


def test_missing_genes_are_filled_and_leave_the_library_size_unbiased():
    preparation = trained(COUNTS)
    whole, part = preparation.apply(COUNTS[60:]), preparation.apply(COUNTS.iloc[60:, :300])
    assert (part.coverage, part.missing_genes) == (0.6, tuple(GENES[300:]))
    np.testing.assert_array_equal(part.values.iloc[0, 300:], preparation.means[300:])
    assert abs((part.values - whole.values).iloc[:, :300].mean(axis=None)) < 0.05
    assert not part.off_scale.any()


def test_coverage_counts_the_genes_that_the_model_needs():
    preparation = trained(LOGS)
    with pytest.raises(InputError, match=r"Found 50 of 500 genes \(10%\)"):
        preparation.apply(LOGS.iloc[:, :50])
    panel = preparation.apply(LOGS.iloc[:, :50], needed=GENES[:40])
    assert panel.coverage == 1
    assert not panel.off_scale.any()


def test_a_panel_of_highly_expressed_genes_is_on_the_same_scale():
    highest = list(LOGS.mean().nlargest(60).index)
    assert not trained(LOGS).apply(LOGS.loc[60:, highest], needed=highest).off_scale.any()


def test_genes_match_through_aliases():
    aliases = {f"probe{gene}": (gene.upper(),) for gene in GENES}
    new = trained(LOGS).apply(LOGS.add_prefix("probe"), aliases)
    np.testing.assert_array_equal(new.values, LOGS)


def test_a_mostly_missing_sample_is_reported():
    values = LOGS[60:62].copy()
    values.iloc[0, 100:] = np.nan
    new = trained(LOGS).apply(values)
    assert list(new.sample_coverage) == pytest.approx([0.2, 1])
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
    result = trained(training).apply(new[60:])
    assert result.off_scale.all()
    assert "another scale" in result.warnings[-1]
    assert np.isfinite(result.values).all(axis=None)


def test_saved_as_json_and_plain_arrays(tmp_path):
    preparation = trained(COUNTS)
    np.savez(tmp_path / "arrays.npz", **preparation.arrays())
    settings = json.loads(json.dumps(preparation.settings(), allow_nan=False))
    with np.load(tmp_path / "arrays.npz", allow_pickle=False) as arrays:
        restored = Preparation.restore(settings, arrays)
    pd.testing.assert_frame_equal(restored.apply(COUNTS).values, preparation.apply(COUNTS).values)
