"""Wild samples: so far from all others that they would set every gene's scale."""

import numpy as np
from sklearn.metrics import euclidean_distances

from heterogene.core.arrays import Floats, Mask

_WILD = 3.0  # times an ordinary sample's distance from the centre
_ODD, _ODD_DEVIATIONS = np.log(1.3), 7.0


def wild_samples(centred: Floats, smallest_cluster: int, ordinary: float) -> Mask:
    """Samples far from the centre, with too few others nearby to make a cluster.

    `ordinary` is the distance from the centre to compare with.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    limit = _WILD * ordinary
    wild: Mask = lengths > limit
    if wild.any():
        neighbours = (euclidean_distances(centred[wild], centred) <= limit).sum(axis=1)
        wild[np.flatnonzero(wild)] = neighbours < smallest_cluster
    return wild


def isolated(distances: Floats, smallest_cluster: int) -> Mask:
    """Samples that lie much further from their neighbours than those do from theirs.

    The neighbours are as many as would make a cluster, so a rare or diffuse class is not isolated.
    """
    if len(distances) < 3 * smallest_cluster:
        return np.zeros(len(distances), dtype=bool)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, 1:smallest_cluster]
    reach = np.log(distances[np.arange(len(distances)), nearest[:, -1]] + 1e-6 * distances.max())
    excess = reach - reach[nearest].min(axis=1)
    excess -= np.median(excess)
    return np.asarray(excess > max(_ODD_DEVIATIONS * 1.4826 * np.median(np.abs(excess)), _ODD))


def with_wild_drawn_in(X: Floats, most: int) -> Floats:
    """X, with up to `most` wild samples drawn in to the rim of the others, in any genes' units."""
    median = np.median(X, axis=0)
    sizes, rim = np.abs(X - median), len(X) - 1 - most
    spreads = np.minimum(sizes, np.partition(sizes, rim, axis=0)[rim]).mean(axis=0)
    scaled = (X - median) / np.where(spreads > 0, spreads, np.inf)
    distances = np.linalg.norm(scaled, axis=1)
    ordinary = np.partition(distances, rim)[rim]
    if ordinary == 0 or not (wild := wild_samples(scaled, most + 1, ordinary)).any():
        return X
    X = X.copy()
    X[wild] = median + (X[wild] - median) * (ordinary / distances[wild, None])
    return X
