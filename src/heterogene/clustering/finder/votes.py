"""The partitions that one geometry proposes, and how strongly it proposes each K."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import leading_eigenpairs
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.standardising import unit_rows


@dataclass(frozen=True)
class Votes:
    """For each K asked for: (algorithms, n) partitions, and the neighbour graph's eigengap."""

    partitions: Ints
    eigengaps: Floats


def cast_votes(Z: Floats, ks: list[int], seed: int) -> Votes:
    """Cluster by k-means, spectral clustering, Ward and average linkage. Every K is below n."""
    distances = pdist(Z)
    values, vectors = leading_eigenpairs(_neighbour_graph(squareform(distances)), max(ks) + 1)
    trees = [linkage(distances, method) for method in ("ward", "average")]
    partitions = [
        [
            kmeans(Z, k, seed, n_init=4).labels,
            kmeans(unit_rows(vectors[:, :k]), k, seed, n_init=2).labels,
            *(cut_tree(tree, k) for tree in trees),
        ]
        for k in ks
    ]
    return Votes(np.array(partitions), np.array([values[k - 1] - values[k] for k in ks]))


def _neighbour_graph(distances: Floats) -> Floats:
    """Normalised affinities to the √n nearest samples, scaled to each sample's neighbourhood."""
    neighbours = int(np.sqrt(len(distances)))
    reach = np.partition(distances, neighbours, axis=1)[:, neighbours]
    reach = np.maximum(reach, 1e-6 * distances.max() + 1e-100)
    near = (distances <= reach[:, None]).astype(float)
    affinities = (near + near.T) * np.exp(-(distances**2) / np.outer(reach, reach))
    np.fill_diagonal(affinities, 0)
    affinities += 1e-9  # so that no sample is cut off
    root_degrees = np.sqrt(affinities.sum(axis=1))
    normalised: Floats = affinities / np.outer(root_degrees, root_degrees)
    return normalised
