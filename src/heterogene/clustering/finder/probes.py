"""Measures of how clustered an orthonormal frame of component scores is."""

import numpy as np
from numba import njit

from heterogene.clustering.finder.components import unit_rows
from heterogene.clustering.finder.mixture import fit_mixture
from heterogene.clustering.kmeans import kmeans
from heterogene.core.arrays import Floats
from heterogene.core.labels import cluster_means

SMALLEST_SUBTYPE = 3
_CLUMPS = 7
_EM_STEPS = 6
_SPLIT_STEPS = 10


def probe(frame: Floats) -> Floats:
    """Five measures, each higher when the frame is more clustered.

    They are the tightness of several clusters, in the samples' directions and by likelihood, and
    the cleanest split in two: along one component, in the leading half of them, and in all.
    """
    n, width = frame.shape
    # The leading components count a little more, as they are the likelier to hold subtypes.
    bearings = unit_rows(frame * np.arange(1, width + 1) ** -0.25)
    clumps = kmeans(bearings, min(_CLUMPS, n // SMALLEST_SUBTYPE), n_init=3)
    directions = np.vstack([np.eye(width), cluster_means(frame, clumps.labels)])
    half = (width + 1) // 2
    explained = [
        1 - clumps.inertia / n,
        _cleanest_split(frame, np.eye(width), 0),
        _cleanest_split(frame[:, :half].copy(), directions[:, :half].copy(), _SPLIT_STEPS),
        _cleanest_split(frame, directions, _SPLIT_STEPS),
    ]
    likelihood = fit_mixture(frame, clumps.labels, _EM_STEPS).log_likelihood
    return np.append(-np.log(np.maximum(1 - np.array(explained), 1e-9)), likelihood)


@njit(cache=True, nogil=True, fastmath=True)
def _cleanest_split(frame: Floats, directions: Floats, max_steps: int) -> float:
    """The largest share of the variance along a direction that a cut across it explains.

    Each start alternates between the best cut and the direction between the two sides. Unlike
    the tightness of many clusters, this share hardly responds to skew.
    """
    n, width = frame.shape
    positions, direction = np.empty(n), np.empty(width)
    best = 0.0
    for start in range(len(directions)):
        for j in range(width):
            direction[j] = directions[start, j]
        previous = 0.0
        for _ in range(max_steps + 1):
            length = 1e-300
            for j in range(width):
                length += direction[j] ** 2
            for i in range(n):
                positions[i] = 0.0
                for j in range(width):
                    positions[i] += frame[i, j] * direction[j]
            order = np.argsort(positions)
            below, share, n_below = 0.0, 0.0, 0
            for size in range(1, n - SMALLEST_SUBTYPE + 1):
                below += positions[order[size - 1]]
                candidate = below**2 / length * n / (size * (n - size))
                if size >= SMALLEST_SUBTYPE and candidate > share:
                    share, n_below = candidate, size
            best = max(best, share)
            if share < previous + 5e-3:
                break
            previous = share
            for j in range(width):
                direction[j] = 0.0
                for rank in range(n_below):
                    direction[j] += frame[order[rank], j]
    return best
