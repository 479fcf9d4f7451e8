"""Small sets of genes that are on or off together, as those of sex are, and show nothing else."""

import numpy as np

from heterogene.clustering.finder.screening import informative
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.numerics.standardising import unit_columns

HANDFUL = 20
# Shares of a gene's variance that the two states explain. Halving a normal gene explains 0.64.
_ON_OR_OFF, _FOLLOWS = 0.8, 0.4
_RARE = 0.15


def narrow_switches(Y: Floats) -> list[tuple[Ints, Mask]]:
    """The genes of each switch that only a handful follow, and the samples in which it is on."""
    n = len(Y)
    ordered, sizes = np.sort(Y, axis=0), np.arange(1, n)[:, None]
    explained = np.cumsum(ordered, axis=0)[:-1] ** 2 / (sizes * (n - sizes)) / Y.var(axis=0)
    explained *= np.minimum(sizes, n - sizes) >= _RARE * n
    genes = np.flatnonzero(explained.max(axis=0) > _ON_OR_OFF)
    states = Y[:, genes] > ordered[explained[:, genes].argmax(axis=0), genes]
    shared = np.square(unit_columns(states - states.mean(axis=0)).T @ unit_columns(Y))
    follows = shared > _FOLLOWS
    # One gene alone cannot carry a division, and many show a real one.
    narrow = np.flatnonzero(
        ((shared > _ON_OR_OFF).sum(axis=1) > 2) & (follows.sum(axis=1) <= HANDFUL)
    )
    # Where few genes show anything, they are all that there is to go by.
    if not narrow.size or (informative(Y) & ~follows[narrow].any(axis=0)).sum() <= HANDFUL:
        return []
    return [(np.flatnonzero(follows[at]), states[:, at]) for at in narrow]


def cuts_across(state: Mask, labels: Ints) -> bool:
    """Whether both states are common in two clusters or more."""
    shares = state @ one_hot(labels) / np.maximum(np.bincount(labels), 1)
    return bool(((shares > _RARE) & (shares < 1 - _RARE)).sum() >= 2)
