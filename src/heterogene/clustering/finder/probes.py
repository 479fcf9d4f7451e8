"""Measures of how clustered an orthonormal frame of component scores is."""

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.core.kernels import kernel
from heterogene.core.labels import cluster_means
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.mixtures import fit_mixture
from heterogene.numerics.standardising import unit_rows

SMALLEST_SUBTYPE = 3
_CLUMPS = 7
_EM_STEPS = 6
_SPLIT_STEPS = 10
_BINS = 64


def probe(frame: Floats, n_leading: int) -> Floats:
    """Six measures, each higher when the frame is more clustered.

    They are the tightness of several clusters (in the leading components, in the samples'
    directions, and by likelihood) and the cleanest split in two (along one component, in the
    leading ones, and in all).
    """
    n, width = frame.shape
    # The leading components count a little more, as they are the likelier to hold subtypes.
    unit_samples = unit_rows(frame * np.arange(1, width + 1) ** -0.25)
    by_direction = kmeans(unit_samples, min(_CLUMPS, n // SMALLEST_SUBTYPE), n_init=3)
    directions = np.vstack([np.eye(width), cluster_means(frame, by_direction.labels)])
    leading = frame[:, :n_leading].copy()
    explained = [
        1 - kmeans(leading, min(n_leading + 2, n // 2), n_init=2).inertia / n_leading,
        1 - by_direction.inertia / n,
        _cleanest_split(frame, np.eye(width), 0),
        _cleanest_split(leading, directions[:, :n_leading].copy(), _SPLIT_STEPS),
        _cleanest_split(frame, directions, _SPLIT_STEPS),
    ]
    likelihood = fit_mixture(frame, by_direction.labels, _EM_STEPS).log_likelihood
    return np.append(-np.log(np.maximum(1 - np.array(explained), 1e-9)), likelihood)


@kernel(fastmath=True)
def _cleanest_split(frame: Floats, directions: Floats, max_steps: int) -> float:
    """The largest share of the variance along a direction that a cut across it explains.

    Each start alternates between the best cut and the direction between the two sides. Unlike
    the tightness of many clusters, this share hardly responds to skew.
    """
    n, width = frame.shape
    positions, direction = np.empty(n), np.empty(width)
    bins, sizes, sums = np.empty(n, np.int64), np.empty(_BINS), np.empty(_BINS)
    best = 0.0
    for start in range(len(directions)):
        for j in range(width):
            direction[j] = directions[start, j]
        previous = 0.0
        for _ in range(max_steps + 1):
            total, low, high = 1e-300, 0.0, 1e-300
            for i in range(n):
                position = 0.0
                for j in range(width):
                    position += frame[i, j] * direction[j]
                positions[i] = position
                total, low, high = total + position**2, min(low, position), max(high, position)
            # Cuts between bins serve as well as cuts between samples, and need no sorting.
            sizes[:], sums[:] = 0, 0
            for i in range(n):
                bins[i] = int((positions[i] - low) / (high - low) * (_BINS - 0.5))
                sizes[bins[i]] += 1
                sums[bins[i]] += positions[i]
            size, below, share, last_bin = 0.0, 0.0, 0.0, 0
            for b in range(_BINS):
                size, below = size + sizes[b], below + sums[b]
                if SMALLEST_SUBTYPE <= size <= n - SMALLEST_SUBTYPE:
                    explained = below**2 / total * n / (size * (n - size))
                    if explained > share:
                        share, last_bin = explained, b
            best = max(best, share)
            if share < previous + 5e-3:
                break
            previous = share
            direction[:] = 0
            for i in range(n):
                side = 1.0 if bins[i] <= last_bin else 0.0
                for j in range(width):
                    direction[j] += side * frame[i, j]
    return best
