"""Marker genes by effect size, and their enrichment in gene sets.

A gene gets no p-value: it helped to define the clusters that it would be tested on.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from heterogene.clinical.tables import ENRICHMENT, MARKERS, stacked
from heterogene.core.arrays import Floats
from heterogene.core.genes import GeneStatistics

MIN_EFFECT = 0.8  # Cohen's "large"
MIN_SET_SIZE = 5


def _against_the_rest(statistics: GeneStatistics) -> tuple[Floats, Floats]:
    """Each cluster's mean less the other samples' mean, and that as Cohen's d. Both are (K, p)."""
    n, total = statistics.sizes.sum(), statistics.total
    shares = statistics.sizes[:, None] / n
    difference = statistics.differences / (1 - shares)
    # A gene that is constant on both sides would have an infinite d.
    within = np.maximum(total - shares * (1 - shares) * difference**2, 1e-3 * total)
    return difference, difference / np.sqrt(within * n / max(n - 2, 1))


def marker_genes(statistics: GeneStatistics, names: pd.Index, top: int = 100) -> pd.DataFrame:
    """For each cluster, from 1, the `top` genes most above, and most below, all other samples."""
    sizes, n, p = statistics.sizes, statistics.sizes.sum(), len(names)
    if len(sizes) < 2:
        return stacked(MARKERS, [])
    differences, effects = _against_the_rest(statistics)
    # In a small cluster, the luckiest of many noise genes has a large effect too.
    floors = np.maximum(np.sqrt(2 * np.log(p) * (1 / sizes + 1 / (n - sizes))), MIN_EFFECT)
    parts = []
    by_cluster = zip(differences, effects, floors, strict=True)
    for cluster, (difference, effect, floor) in enumerate(by_cluster, 1):
        for direction, signed in (("up", effect), ("down", -effect)):
            best = np.argsort(-signed, kind="stable")[:top]
            best = best[signed[best] >= floor]
            genes = {
                "gene": names[best],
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
