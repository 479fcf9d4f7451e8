"""Several views of a cohort, because no one choice of genes or distance suits every study."""

import numpy as np

from heterogene.clustering.finder.screening import MAIN_PANEL, POOL_SIZE, most_variable
from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import half_whitened, principal_scores
from heterogene.numerics.standardising import unit_rows

_PANEL_SIZES = (200, MAIN_PANEL, POOL_SIZE)
_COMPONENTS = 30


def gene_panels(Y: Floats) -> list[Ints]:
    """The most variable genes of the centred matrix, then those whose excess varies most."""
    orders = (most_variable(Y), most_variable(_excess(Y)))
    return [order[:size] for order in orders for size in _PANEL_SIZES]


def view_scores(Y: Floats, panels: list[Ints], euclidean: bool) -> list[Floats]:
    """The principal components of each panel."""
    views = []
    for number, genes in enumerate(panels):
        values = Y[:, genes] if number < len(_PANEL_SIZES) else _excess(Y[:, genes])
        if not euclidean:
            values = values - values.mean(axis=1, keepdims=True)
        views.append(principal_scores(values, _COMPONENTS))
    return views


def geometries(views: list[Floats], euclidean: bool) -> list[Floats]:
    """Each view twice. Plain scores keep a large class whole; tempered ones find faint ones."""
    spaces = []
    for scores in views:
        tempered = half_whitened(scores)
        spaces += [scores[:, : _COMPONENTS // 2], tempered if euclidean else unit_rows(tempered)]
    return spaces


def _excess(Y: Floats) -> Floats:
    """Expression above each gene's mean. Subtypes switch genes on; low values are mostly noise."""
    excess = np.maximum(Y, 0)
    excess -= excess.mean(axis=0)
    return excess
