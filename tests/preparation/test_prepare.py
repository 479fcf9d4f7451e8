import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from heterogene.errors import InputError
from heterogene.preparation import describe_scale, prepare

rng = np.random.default_rng(0)
LOGS = rng.normal(6, 2.5, 600) + rng.normal(0, 0.7, (40, 600))
DEPTH = rng.uniform(0.5, 2, (40, 1))
COUNTS = rng.poisson(2**LOGS * DEPTH * 30).astype(float)
CELLS = rng.poisson(2**LOGS * DEPTH / 1000).astype(float)
TPM = COUNTS / rng.uniform(1, 9, 600)
TPM *= 3e4 / TPM.sum(axis=1, keepdims=True)
Z_SCORES = (TPM - TPM.mean(axis=0)) / TPM.std(axis=0)
LOG_RATIOS = LOGS - LOGS.mean(axis=0)
SCALES = {
    "counts": (COUNTS, "counts"),
    "estimated counts": (
        np.where(np.arange(600) % 2, COUNTS, COUNTS * 0.93) * (LOGS > 1),
        "counts",
    ),
    "scaled counts": (COUNTS * rng.uniform(0.8, 1.2, COUNTS.shape) * (LOGS > 1), "counts"),
    "normalised counts": (COUNTS / DEPTH * (LOGS > 1), "unlogged intensities or"),
    "logged floored intensities": (np.log2(np.maximum(2**LOGS, 20).round()), "already"),
    "single cells": (CELLS, "counts"),
    "Xena's counts": (np.log2(COUNTS + 1).round(3), "logged counts"),
    "TPM": (TPM, "unlogged intensities or"),
    "fractions": (TPM / 1e6, "unlogged intensities or"),
    "floored intensities": (np.maximum(2**LOGS, 20).round(), "unlogged intensities or"),
    "background subtracted": (
        2**LOGS * 4 + rng.normal(0, 60, LOGS.shape),
        "unlogged intensities with",
    ),
    "ratios": (2**LOG_RATIOS, "unlogged ratios"),
    "log intensities": (LOGS + 8, "already"),
    "log TPM": (np.log2(TPM + 1), "already"),
    "log of barely expressed genes": (np.log2(TPM / 30 + 1), "already"),
    "log single cells": (np.log1p(CELLS / CELLS.sum(axis=1, keepdims=True) * 1e4), "already"),
    "log mass spectrometry": (LOGS + 22, "already"),
    "log ratios": (LOG_RATIOS, "already"),
    "log ratios in large units": (LOG_RATIOS * 1e4, "already"),
    "z-scores": (Z_SCORES, "already"),
    "methylation": (rng.beta(0.3, 0.8, LOGS.shape), "already"),
    "genotypes": (rng.binomial(2, 0.1, LOGS.shape), "already"),
}


def prepared(values, transform="auto"):
    return prepare(pd.DataFrame(values), transform)


@pytest.mark.parametrize("name", SCALES)
def test_scale_is_recognised_and_stated(name):
    values, kind = SCALES[name]
    assert describe_scale(pd.DataFrame(values)).startswith(kind)
    result = prepared(values)
    assert any(f"taken as {kind}" in step for step in result.steps)
    assert np.isfinite(result.values).all(axis=None)
    if kind == "already":
        np.testing.assert_array_equal(result.values, values[:, np.ptp(values, axis=0) > 0])


def test_counts_become_log_counts_per_million():
    result = prepared(COUNTS)
    per_million = np.exp2(result.values.to_numpy()) - 1
    np.testing.assert_allclose(per_million * COUNTS[:, [0]], COUNTS * per_million[:, [0]])
    assert np.median(per_million.sum(axis=1)) == pytest.approx(1e6, rel=0.05)
    np.testing.assert_allclose(result.cohort.library_sizes, COUNTS.sum(axis=1))
    np.testing.assert_allclose(prepared(np.log2(COUNTS + 1)).values, result.values)


def test_raw_and_logged_give_the_same_matrix():
    np.testing.assert_allclose(prepared(TPM, "log2").values, np.log2(TPM + 1))
    np.testing.assert_allclose(prepared(TPM[:, :150]).values, np.log2(TPM[:, :150] + 1))
    np.testing.assert_allclose(prepared(2**LOG_RATIOS).values, LOG_RATIOS, atol=1e-12)


def test_transform_can_be_set():
    np.testing.assert_array_equal(prepared(COUNTS, "none").values, COUNTS)
    np.testing.assert_allclose(prepared(COUNTS + 1, "log2").values, np.log2(COUNTS + 2))
    assert prepared(TPM, "counts").cohort.library_sizes is not None
    with pytest.raises(InputError, match="negative"):
        prepared(LOG_RATIOS, "counts")
    with pytest.raises(InputError, match="--transform is"):
        prepared(COUNTS, "log")


def test_one_wild_z_score_is_capped_and_decides_nothing():
    values = Z_SCORES.copy()
    values[0, 0] = 4000
    expected = Z_SCORES.copy()
    expected[0, 0] = 10
    np.testing.assert_array_equal(prepared(values).values, expected)


@pytest.mark.parametrize("block_values", [7, 1 << 19])
def test_duplicates_gaps_and_constants(monkeypatch, block_values):
    monkeypatch.setattr("heterogene.core.arrays._BLOCK_VALUES", block_values)
    nan = np.nan
    values = pd.DataFrame(
        [
            [0.5, 7, 1.5, nan, 1.5, 2],
            [nan, nan, nan, 1, nan, nan],
            [1.5, 7, nan, nan, np.inf, 1],
            [2.5, 7, 4.5, nan, 2.5, 2],
            [3.5, 7, 3.5, 2, 5, 1],
        ],
        index=list("abcde"),
        columns=["twice", "flat", "twice", "rare", "gap", "plain"],
    )
    before = values.copy()
    result = prepare(values)
    assert result.values.to_dict("list") == {
        "twice": [1, 1.5, 3.5, 3.5],
        "gap": [1.5, 3, 2.5, 5],
        "plain": [2, 1, 2, 1],
    }
    assert result.dropped_genes == {"rare": "mostly missing", "flat": "constant"}
    assert result.dropped_samples == {"b": "mostly missing"}
    for words in ("Averaged the copies of 1 duplicate gene", "Imputed 1 missing value", "'flat'"):
        assert any(words in step for step in result.steps)
    pd.testing.assert_frame_equal(values, before)


def test_an_empty_library_is_dropped():
    assert prepared(np.vstack([COUNTS, np.zeros(600)])).dropped_samples == {"40": "no counts"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (LOGS[:3], "Too few samples: 3"),
        (np.vstack([LOGS[:3], np.full(600, np.nan)]), "Too few samples: 3 .1 more"),
        (np.ones((9, 5)), "No gene varies"),
        (np.full((9, 5), np.nan), "Every gene is missing"),
        (LOG_RATIOS * 1e200, "cannot be measurements"),
    ],
)
def test_refused(values, message):
    with pytest.raises(InputError, match=message):
        prepared(values)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_one_new_matrix_is_all_that_it_allocates(monkeypatch, dtype):
    monkeypatch.setattr("heterogene.core.arrays._BLOCK_VALUES", 1 << 14)
    monkeypatch.setattr("heterogene.preparation.scale._SURVEYED_VALUES", 1 << 14)
    values = pd.DataFrame(np.tile(np.c_[COUNTS, np.zeros(40)], (100, 1)).astype(dtype))
    tracemalloc.start()
    result = prepare(values).values.to_numpy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * result.nbytes
    assert result.flags.c_contiguous


@pytest.mark.filterwarnings("error")
@given(
    values=arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, min_side=4, max_side=9),
        elements=st.floats() | st.sampled_from([0.0, 1.0, 300.0]),
    ),
    transform=st.sampled_from(["auto", "none", "log2", "counts"]),
)
def test_any_matrix_is_prepared_or_refused(values, transform):
    try:
        result = prepared(values, transform)
    except InputError:
        return
    assert np.isfinite(result.values).all(axis=None)
    assert (np.ptp(result.values.to_numpy(), axis=0) > 0).all()


def test_logged_and_unlogged_samples_together_are_refused():
    mixed = pd.DataFrame(np.vstack([LOGS[:25], 2 ** LOGS[25:]]))
    with pytest.raises(InputError, match="Some samples look logged"):
        prepare(mixed)


def test_a_clinical_column_among_logs_is_dropped_and_decides_nothing():
    counts = np.random.default_rng(1).lognormal(4, 1.5, (40, 2))
    prepared = prepare(pd.DataFrame(np.hstack([LOGS, counts])))
    np.testing.assert_array_equal(prepared.values, LOGS)
    assert "'600', '601'" in prepared.warnings[0]


def test_normal_tissue_beside_tumours_is_set_aside_and_has_no_say():
    kinds = ["01A"] * 28 + ["06A", "03B"] + ["11A"] * 8 + ["10A", "14A"]
    ids = [f"TCGA.AB.{at:04}.{kind}" for at, kind in enumerate(kinds)]
    values = pd.DataFrame(COUNTS, ids)
    result = prepare(values)
    pd.testing.assert_frame_equal(result.values, prepare(values[:30]).values)
    assert result.dropped_samples == dict.fromkeys(ids[30:], "normal tissue")
    assert "10 samples of normal tissue" in result.warnings[0]
    assert len(prepare(values, keep_normals=True).values) == 40
    assert len(prepare(values[30:]).values) == 10
    with pytest.raises(InputError, match="--keep-normals"):
        prepare(values[28:])
