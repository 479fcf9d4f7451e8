"""The p-value for "there are subtypes at all".

If samples are independent draws from one Gaussian, whatever its correlations, their principal
component scores are a random orthonormal frame, and choosing genes by their covariance does not
change that. Real cohorts without subtypes depart from it in three ways, and the null allows each:

- genes with any marginal distribution: genes are replaced by their normal scores;
- samples of unequal spread: the test is repeated with each sample's noise level divided out,
  and the larger p-value counts;
- lopsided gradients, such as tumour purity: the null frames are drawn from skewed factors.
"""

from dataclasses import dataclass

import numpy as np

from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE, probe
from heterogene.clustering.finder.screening import (
    MAIN_PANEL,
    leading_genes,
    leave_only_noise,
    normal_scores,
)
from heterogene.clustering.finder.working_set import FEW_GENES
from heterogene.core.arrays import Floats, Ints
from heterogene.core.parallel import run_tasks, spawn_seeds
from heterogene.numerics.components import components_above_noise, principal_scores
from heterogene.numerics.standardising import unit_columns

_COMPONENTS = 10
_GENES_PER_COMPONENT = 100
_BATCHES = 8
_LEAST_SKEWNESS, _SLIGHT_SKEWNESS, _MOST_SKEWNESS = 0.3, 0.5, 2.0
# Skew passes for clusters more easily as a cohort grows, so both of these grow with it.
_SAMPLES_TO_DOUBLE_SKEWNESS, _SAMPLES_PER_UNIT_OF_SKEWNESS = 750, 150
_RIDGE = 0.01  # of a typical sample's sum of squares


@dataclass(frozen=True)
class _Null:
    n_samples: int
    width: int
    n_leading: int
    skewness: Floats


def subtype_p_value(
    Y: Floats, adequate: Ints | None, n_frames: int, seed: int, n_jobs: int | None = None
) -> float:
    """The p-value of centred genes, in falling order of variance, against `n_frames`.

    `adequate` holds the genes whose components leave only noise, if any do.
    """
    n = len(Y)
    if n < 2 * SMALLEST_SUBTYPE:
        return 1.0
    levels = _noise_levels(Y)
    width = min(_COMPONENTS, n // SMALLEST_SUBTYPE)
    main = np.arange(min(MAIN_PANEL, Y.shape[1]))
    is_simple = adequate is not None or leave_only_noise(Y, main, width)
    Y = Y[:, main if adequate is None else adequate]
    equalised = (Y - np.average(Y, axis=0, weights=levels**-2)) / levels[:, None]
    n_leading = max(1, components_above_noise(equalised, width))
    frames = [_frame(version, n_leading, width) for version in (Y, equalised)]
    width = min(frame.shape[1] for frame in frames)
    # Where the frame holds all the structure, subtypes show as gaps, so the null can be as skewed
    # as the cohort at little cost in power. Elsewhere skew is much of what shows them.
    slight = min(_SLIGHT_SKEWNESS, n / _SAMPLES_PER_UNIT_OF_SKEWNESS)
    most = _MOST_SKEWNESS if is_simple else slight
    skewness = np.minimum(_skewness(frames[0][:, :width]), most)
    null = _Null(n, width, min(n_leading, width), skewness)
    batches = np.array_split(spawn_seeds(seed, n_frames), _BATCHES)
    nulls = run_tasks(_probe_nulls, batches, null, n_jobs=n_jobs, label="Testing for subtypes")
    observed = (probe(frame[:, :width].copy(), null.n_leading) for frame in frames)
    return max(_p_value(probes, np.vstack(nulls)) for probes in observed)


def _frame(Y: Floats, n_leading: int, width: int) -> Floats:
    # Ranks blunt a rare subtype, which the noise of many unrelated genes would then drown.
    Y = Y[:, leading_genes(Y, n_leading, _GENES_PER_COMPONENT)]
    return unit_columns(principal_scores(normal_scores(Y) * Y.std(axis=0), width))


def _skewness(frame: Floats) -> Floats:
    """The skewness of independent factors that would give the frame its third moments.

    Their squares are the eigenvalues of the moments' Gram matrix, less what chance adds.
    """
    n, width = frame.shape
    moments = np.einsum("ia,ib,ic->abc", frame, frame, frame).reshape(width, -1) * np.sqrt(n)
    squares = np.linalg.eigvalsh(moments @ moments.T)[::-1] - (width + 1) * (width + 2) / n
    # A margin, as normal scores take some of a factor's skewness off and leave its sharp edge.
    estimates = (1 + n / _SAMPLES_TO_DOUBLE_SKEWNESS) * np.sqrt(np.maximum(squares, 0))
    return np.asarray(np.clip(estimates, _LEAST_SKEWNESS, _MOST_SKEWNESS))


def _noise_levels(Y: Floats) -> Floats:
    """Each sample's Mahalanobis distance from the others, in which shared signal hardly counts."""
    n, p = Y.shape
    if p < FEW_GENES:
        return np.ones(n)
    gram = Y @ Y.T
    ridge = _RIDGE * max(np.median(gram.diagonal()), 1e-3 * gram.diagonal().mean())
    # The constant term frees the mean, which wild samples would otherwise drag along.
    inverse = np.linalg.inv(gram + gram.diagonal().max() + ridge * np.eye(n))
    levels: Floats = np.sqrt(np.maximum(1 / inverse.diagonal() - ridge, 1e-6 * ridge))
    return np.maximum(levels / np.median(levels), 0.2)


def _probe_nulls(seeds: list[int], null: _Null) -> Floats:
    probes = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        factors = rng.gamma(4 / null.skewness**2, size=(null.n_samples, null.width))
        frame = np.linalg.qr(factors - factors.mean(axis=0))[0]
        probes.append(probe(np.ascontiguousarray(frame), null.n_leading))
    return np.array(probes)


def _p_value(observed: Floats, nulls: Floats) -> float:
    """The rank of the observed frame's most extreme probe; so several probes cost one test."""
    everything = np.vstack([observed, nulls])
    spread = np.maximum(everything.std(axis=0), 1e-9)
    extremes = ((everything - everything.mean(axis=0)) / spread).max(axis=1)
    return float((extremes >= extremes[0]).mean())
