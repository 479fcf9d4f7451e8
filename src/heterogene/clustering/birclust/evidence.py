"""The likelihood of a partition, under a model in which genes are correlated.

The samples' leading principal components follow a t distribution in each cluster. The clusters
share one full covariance, up to a factor each, so a long cluster is not a reason to split.
"""

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import principal_scores
from heterogene.numerics.mixtures import log_student, tail_weights

_DEGREES_OF_FREEDOM = 4
# A cluster's own scale is averaged with the common one, as if that were this many more samples.
_PRIOR_SAMPLES = 5
# No cluster is taken to be narrower than this share of the first component that is left out.
_NOISE_FLOOR = 0.25
_N_STEPS = 3
_BATCH_VALUES = 2**21


def principal_components(narrow: Floats, count: int) -> Floats:
    """Scores on at most `count` components, scaled so that the first has variance 1."""
    scores = principal_scores(narrow, count)
    return scores / float(scores[:, 0].std())


def log_likelihoods(components: Floats, partitions: Ints, dimension: int) -> Floats:
    """The log-likelihood of each row of labels with the leading components."""
    left_out = components[:, dimension].var() if dimension < components.shape[1] else 0.0
    floor = _NOISE_FLOOR * left_out + 1e-10
    n_batches = min(1 + partitions.size * dimension // _BATCH_VALUES, len(partitions))
    batches = np.array_split(partitions, n_batches)
    scores = np.ascontiguousarray(components[:, :dimension])
    return np.concatenate([_fit_clusters(scores, batch, floor) for batch in batches])


def _fit_clusters(scores: Floats, partitions: Ints, floor: float) -> Floats:
    """A few reweighting steps, for all the partitions at once."""
    n, dimension = scores.shape
    members = (partitions[:, None, :] == np.arange(partitions.max() + 1)[:, None]).astype(float)
    sizes = members.sum(axis=2)
    weights: Floats = np.ones(partitions.shape)
    scales = np.ones(partitions.shape)
    for _ in range(_N_STEPS):
        weighted = members * weights[:, None, :]
        means = weighted @ scores / weighted.sum(axis=2, keepdims=True)
        residuals = scores - members.mT @ means
        shares = weights / scales / weights.sum(axis=1, keepdims=True)
        covariances = (residuals * shares[..., None]).mT @ residuals + floor * np.eye(dimension)
        distances = np.einsum("cij,cij->ci", residuals @ np.linalg.inv(covariances), residuals)

        spreads = np.einsum("cki,ci->ck", weighted, distances) + 1e-10
        prior = _PRIOR_SAMPLES * spreads.sum(axis=1, keepdims=True) / n
        log_scales = np.log((spreads + prior) / (sizes - 1 + _PRIOR_SAMPLES))
        # With a geometric mean of 1, the scales add nothing to the determinants.
        log_scales -= (log_scales * sizes).sum(axis=1, keepdims=True) / n
        scales = np.take_along_axis(np.exp(log_scales), partitions, axis=1)
        distances /= scales
        weights = tail_weights(distances, _DEGREES_OF_FREEDOM, dimension)

    likelihoods: Floats = (
        (sizes * np.log(sizes / n)).sum(axis=1)
        - n / 2 * np.linalg.slogdet(covariances)[1]
        + log_student(distances, _DEGREES_OF_FREEDOM, dimension).sum(axis=1)
    )
    return likelihoods
