"""Marker genes by effect size, and their enrichment in gene sets.

A gene gets no p-value: it helped to define the clusters that it would be tested on.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import gen_batches

from heterogene.clinical.tables import ENRICHMENT, MARKERS, stacked
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot

MIN_EFFECT = 0.8  # Cohen's "large"
MIN_SET_SIZE = 5
_BLOCK = 2_000_000  # values held in double precision at a time


def _against_the_rest(X: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each cluster's mean less the other samples' mean, and that as Cohen's d. Both are (K, p)."""
    members, n = one_hot(labels), len(X)
    sizes = members.sum(axis=0)[:, None]
    weight = sizes * (n - sizes) / n
    difference, total = np.empty((len(sizes), X.shape[1])), np.empty(X.shape[1])
    for genes in gen_batches(X.shape[1], max(_BLOCK // n, 1)):
        centred = X[:, genes] - X[:, genes].mean(axis=0, dtype=float)
        difference[:, genes] = members.T @ centred / weight
        total[genes] = np.einsum("ij,ij->j", centred, centred)
    # A gene that is constant on both sides would have an infinite d.
    pooled = np.maximum(total - weight * difference**2, 1e-3 * total) / max(n - 2, 1)
    effect = np.divide(difference, np.sqrt(pooled), out=np.zeros_like(pooled), where=pooled > 0)
    return difference, effect


def marker_genes(expression: pd.DataFrame, labels: Ints, top: int = 100) -> pd.DataFrame:
    """For each cluster, the `top` genes most above, and most below, all other samples.

    `expression` is samples × genes on a log-like scale. The clusters keep the numbers of `labels`.
    """
    clusters, dense = np.unique(labels, return_inverse=True)
    if len(clusters) < 2:
        return stacked(MARKERS, [])
    differences, effects = _against_the_rest(expression.to_numpy(), dense)
    # In a small cluster, the luckiest of many noise genes has a large effect too.
    sizes, (n, p) = np.bincount(dense), expression.shape
    floors = np.maximum(np.sqrt(2 * np.log(p) * (1 / sizes + 1 / (n - sizes))), MIN_EFFECT)
    parts = []
    for cluster, difference, effect, floor in zip(
        clusters, differences, effects, floors, strict=True
    ):
        for direction, signed in (("up", effect), ("down", -effect)):
            best = np.argsort(-signed, kind="stable")[:top]
            best = best[signed[best] >= floor]
            genes = {
                "gene": expression.columns[best],
                "effect_size": effect[best],
                "difference": difference[best],
            }
            parts.append(pd.DataFrame(genes).assign(cluster=cluster, direction=direction))
    return stacked(MARKERS, parts)


def enrichment(
    markers: pd.DataFrame, gene_sets: Mapping[str, Collection[str]], measured: Collection[str]
) -> pd.DataFrame:
    """Hypergeometric tests of each cluster's markers in each set, among the `measured` genes.

    Sets name genes as the expression matrix does. Those without overlap count for the q-values,
    and are not listed.
    """
    universe = set(measured)
    sets = {name: universe.intersection(genes) for name, genes in gene_sets.items()}
    sets = {name: genes for name, genes in sets.items() if len(genes) >= MIN_SET_SIZE}
    if not sets or markers.empty:
        return stacked(ENRICHMENT, [])
    set_size = np.array([len(genes) for genes in sets.values()])
    parts = []
    for (cluster, direction), rows in markers.groupby(["cluster", "direction"], sort=False):
        chosen = set(rows["gene"])
        shared = [sorted(chosen & genes) for genes in sets.values()]
        overlap = np.array([len(genes) for genes in shared])
        hit = overlap > 0
        p_value = np.ones(len(sets))
        p_value[hit] = stats.hypergeom.sf(
            overlap[hit] - 1, len(universe), set_size[hit], len(chosen)
        )
        tests = {
            "gene_set": list(sets),
            "set_size": set_size,
            "overlap": overlap,
            "fold_enrichment": overlap * len(universe) / (set_size * len(chosen)),
            "p_value": p_value,
            "genes": [", ".join(genes) for genes in shared],
        }
        parts.append(pd.DataFrame(tests).assign(cluster=cluster, direction=direction))
    table = pd.concat(parts)
    table["q_value"] = stats.false_discovery_control(table["p_value"].clip(0, 1))
    return stacked(ENRICHMENT, [table[table["overlap"] > 0].sort_values(["cluster", "p_value"])])
