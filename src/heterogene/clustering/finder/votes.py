"""Many clusterings of one resample, since no one choice of genes or distance suits every study."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.linalg import eigvalsh
from scipy.spatial.distance import pdist, squareform

from heterogene.clustering.finder.consensus import co_assignment, consensus_tree
from heterogene.clustering.finder.screening import most_variable
from heterogene.clustering.nearest import closeness
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means
from heterogene.errors import InputError
from heterogene.numerics.components import principal_axes
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.recurrence import Resample, draw_resample
from heterogene.numerics.standardising import unit_columns, unit_rows

PANEL_SIZES = (150, 500, 1000)
COMPONENTS = 30


@dataclass(frozen=True)
class Ballot:
    """The (n, n) co-assignment of a resample's votes, and the clusters of its consensus."""

    together: Floats
    weight: float
    resample: Resample


def module_weights(Y: Floats) -> Floats:
    """(Σ r⁴)^−¼ for each gene, so that a large module, such as stroma, counts for less."""
    standard = unit_columns(Y).astype(np.float32)
    squares = np.square(standard.T @ standard)
    return np.asarray(np.einsum("ij,ij->j", squares, squares) ** -0.25)


def cast_ballot(seed: int, Y: Floats, weights: Floats, largest: int, euclidean: bool) -> Ballot:
    """Cluster a resample in each view, for each K. The other samples join their nearest centre."""
    rows = draw_resample(len(Y), seed)
    if not np.ptp(Y[rows], axis=0).any():
        raise InputError("A resample has only copies of one sample.")
    ks = np.arange(2, min(largest, len(rows) - 1) + 1)
    partitions, strengths = [], []
    for Z in _views(Y, weights, rows, euclidean):
        drawn = Z[rows]
        distances = pdist(drawn)
        tree, gaps = linkage(distances, "average"), _eigengaps(squareform(distances), ks)
        for k, gap in zip(ks.tolist(), gaps, strict=True):
            for labels in (kmeans(drawn, k, seed, n_init=2).labels, cut_tree(tree, k)):
                partitions.append(closeness(Z, cluster_means(drawn, labels)).argmax(axis=1))
                partitions[-1][rows] = labels
                # A view speaks loudest where it sees clearly, and 1/K is the prior on K.
                strengths.append((gap + 1e-9) / k)
    together = co_assignment(np.array(partitions), np.array(strengths))
    tree = consensus_tree(together[np.ix_(rows, rows)])
    own = Resample.of(rows, (cut_tree(tree, k) for k in (1, *ks)))
    return Ballot(together, sum(strengths), own)


def _panels(Y: Floats, weights: Floats, rows: Ints) -> Iterator[Floats]:
    """Every sample's values of each panel of genes that the `rows` choose."""
    few, some, many = PANEL_SIZES
    centred = Y - Y[rows].mean(axis=0)
    variable = most_variable(centred[rows], some)
    yield centred[:, variable[:few]]
    yield centred[:, variable]
    # Subtypes switch genes on, and low values are mostly noise.
    excess = np.maximum(centred, 0)
    excess -= excess[rows].mean(axis=0)
    for values, size in ((centred * weights, many), (excess, some)):
        yield values[:, most_variable(values[rows], size)]


def _views(Y: Floats, weights: Floats, rows: Ints, euclidean: bool) -> Iterator[Floats]:
    """Each panel's components twice: as they are, and tempered so that no one gradient rules."""
    for panel in _panels(Y, weights, rows):
        if not euclidean:
            panel = panel - panel.mean(axis=1, keepdims=True)
        scores = (panel @ principal_axes(panel[rows], COMPONENTS)).astype(np.float64)
        tempered = scores / np.sqrt(np.linalg.norm(scores[rows], axis=0) + 1e-300)
        # At full length 1, a large class near the centre would be blown up into several.
        lengths = np.linalg.norm(scores, axis=1, keepdims=True)
        evened = scores / (np.hypot(lengths, np.median(lengths)) + 1e-300)
        yield from (scores, tempered) if euclidean else (evened, unit_rows(tempered))


def _eigengaps(distances: Floats, ks: Ints) -> Floats:
    """How clearly the graph of each sample's √n nearest others falls into K parts."""
    neighbours = int(np.sqrt(len(distances)))
    reach = np.partition(distances, neighbours, axis=1)[:, neighbours]
    reach = np.maximum(reach, 1e-6 * distances.max() + 1e-100)
    near = (distances <= reach[:, None]).astype(float)
    affinities = (near + near.T) * np.exp(-np.minimum(distances**2 / np.outer(reach, reach), 20))
    np.fill_diagonal(affinities, 0)
    root_degrees = np.sqrt(affinities.sum(axis=1))
    normalised = (affinities / np.outer(root_degrees, root_degrees)).astype(np.float32)
    values = eigvalsh(normalised, check_finite=False)[::-1]
    return np.asarray(values[ks - 1] - values[ks], dtype=float)
