"""How well the clusters come back when a part of the cohort is clustered afresh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.core.parallel import run_attempts, spawn_seeds

Recluster = Callable[[Ints, int, int], Ints]

_SHARE = 0.8
_MOST_SAMPLES = 300


@dataclass(frozen=True)
class Stability:
    """Each cluster's mean Jaccard index with its best match, and how often each sample stayed."""

    of_clusters: Floats
    of_samples: Floats


def resample_stability(
    recluster: Recluster, labels: Ints, n_resamples: int, seed: int, n_jobs: int | None
) -> Stability:
    if labels.max() == 0:
        return Stability(np.ones(1), np.ones(len(labels)))
    seeds = spawn_seeds(seed, n_resamples)
    runs = run_attempts(_resample, seeds, recluster, labels, n_jobs=n_jobs, label="Resampling")
    stayed = np.array([run.of_samples for run in runs])
    kept, drawn = np.nansum(stayed, axis=0), np.isfinite(stayed).sum(axis=0)
    # A sample's cluster counts as one more draw, so that a sample never drawn has a figure too.
    typical = np.bincount(labels, kept) / np.bincount(labels, drawn)
    return Stability(
        np.mean([run.of_clusters for run in runs], axis=0), (kept + typical[labels]) / (drawn + 1)
    )


def _resample(seed: int, recluster: Recluster, labels: Ints) -> Stability:
    """One resample, with the same share of every cluster. Samples left out are NaN."""
    rng = np.random.default_rng(seed)
    share = min(_SHARE, _MOST_SAMPLES / len(labels))
    members = (np.flatnonzero(labels == cluster) for cluster in range(labels.max() + 1))
    rows = np.concatenate(
        [rng.permutation(own)[: int(np.ceil(share * len(own)))] for own in members]
    )
    old = labels[rows]
    new = recluster(rows, int(labels.max()) + 1, seed) if len(rows) > labels.max() + 1 else old
    overlap = one_hot(old).T @ one_hot(new)
    jaccard = overlap / (overlap.sum(axis=1, keepdims=True) + overlap.sum(axis=0) - overlap)
    stayed = np.full(len(labels), np.nan)
    stayed[rows] = jaccard.argmax(axis=0)[new] == old
    return Stability(jaccard.max(axis=1), stayed)
