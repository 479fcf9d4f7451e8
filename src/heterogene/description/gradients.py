"""Graded divisions as gradients: each sample's place on one, and the genes that follow it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heterogene.clinical.tables import stacked
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.labels import cluster_means
from heterogene.subtypes import OK, SubtypeTree

_COLUMNS = {"sample": str, "level": str, "id": int, "position": float}
# Of the variance between graded siblings, what their gradients may leave out.
_UNEXPLAINED = 0.3


@dataclass(frozen=True)
class Gradients:
    """`gradients.tsv`, and each gene's correlation with each gradient, by column of `genes.tsv`."""

    places: pd.DataFrame
    correlations: dict[str, Floats]


def gradient_column(level: str, node: int) -> str:
    return f"gradient_{level}_{node}"


def _ends(centres: Floats, sizes: Ints) -> Iterator[int]:
    """The nodes towards which gradients run: one for nodes in a line, more for those in a plane."""
    left = centres - np.average(centres, axis=0, weights=sizes)
    total = sizes @ np.square(left).sum(axis=1)
    while sizes @ (squares := np.square(left).sum(axis=1)) > _UNEXPLAINED * total:
        # Of two nodes of one size, rounding must not choose.
        yield (end := int(np.flatnonzero(squares >= 0.999 * squares.max())[-1]))
        left = left - np.outer(left @ left[end], left[end] / squares[end])


def _positions(X: Floats, rows: Ints, sides: Mask, centres: Floats) -> Floats:
    """How much nearer each row is to the second of two centres, the means of its (n, 2) `sides`.

    All genes count, and a sample's pull on its own centre is undone. Otherwise, among many genes,
    any two sets of samples would seem to have a gap between them.
    """
    squares = np.empty(sides.shape)
    for block in row_blocks((len(rows), X.shape[1])):
        residuals = X[rows[block]] - centres[0]
        squares[block] = np.einsum("ij,ij->i", residuals, residuals)[:, None]
        step = centres[1] - centres[0]
        squares[block, 1] += step @ step - 2 * residuals @ step
    sizes = sides.sum(axis=0)
    squares *= np.where(sides, (sizes + 1) / np.maximum(sizes - 1, 1), 1)
    places, counted = squares[:, 0] - squares[:, 1], sides.any(axis=1)
    return np.asarray((places - places[counted].mean()) / (places[counted].std() or 1))


def _correlations(X: Floats, rows: Ints, positions: Floats, mean: Floats) -> Floats:
    products, squares = np.zeros((2, X.shape[1]))
    for block in row_blocks((len(rows), X.shape[1])):
        residuals = X[rows[block]] - mean
        products += positions[block] @ residuals
        squares += np.einsum("ij,ij->j", residuals, residuals)
    return np.asarray(products / np.sqrt(np.maximum(squares * len(rows), 1e-300)))


def find_gradients(cohort: Cohort, tree: SubtypeTree) -> Gradients | None:
    """None if the tree does not say which divisions are graded.

    A gradient runs from a node's graded siblings to it. Flagged samples have no say in it.
    """
    if all(level.distinct is None for level in tree.levels):
        return None
    X, tree, places, correlations = cohort.values, tree.without_repeats(), [], {}
    for level in tree.levels:
        if level.distinct is None or level.distinct.all():
            continue
        labels, parents = np.where(tree.flags == OK, level.labels, -1), tree.parents(level)
        sizes = np.bincount(labels + 1, minlength=level.n_nodes + 1)[1:]
        centres = cluster_means(X, labels, level.n_nodes).astype(float)
        for parent in np.unique(parents):
            nodes = np.flatnonzero((parents == parent) & (sizes > 0))
            graded = nodes[~level.distinct[nodes]]
            if len(graded) > 1:
                nodes, graded = graded, graded[sorted(_ends(centres[graded], sizes[graded]))]
            rows = np.flatnonzero(np.isin(level.labels, nodes))
            counted = labels[rows] >= 0
            for end in graded if len(nodes) > 1 else []:
                halves = (nodes[nodes != end], np.array([end]))
                sides = np.column_stack([np.isin(labels[rows], half) for half in halves])
                means = np.array([np.average(centres[half], 0, sizes[half]) for half in halves])
                position = _positions(X, rows, sides, means)
                correlations[gradient_column(level.name, end + 1)] = _correlations(
                    X, rows[counted], position[counted], sides[counted].mean(axis=0) @ means
                )
                own = {"sample": cohort.samples[rows], "level": level.name, "id": end + 1}
                places.append(pd.DataFrame(own | {"position": position}))
    return Gradients(stacked(_COLUMNS, places), correlations)
