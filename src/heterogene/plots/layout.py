"""One place for each gene, shared by all the networks of a result."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from heterogene.core.arrays import Floats
from heterogene.findings import Findings
from heterogene.plots import style

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_EDGES_PER_GENE = 3


def _spread_out(places: Floats) -> Floats:
    """Move the points to distinct seats of a sunflower's disc, so that none hides another."""
    count = len(places)
    places = places - np.median(places, axis=0)
    radius = np.linalg.norm(places, axis=1)
    # Radii by rank fill the disc evenly, however far the loose genes were flung.
    even = np.sqrt((radius.argsort().argsort() + 0.5) / count)
    places = places * (even / np.maximum(radius, 1e-12))[:, None]
    seat = np.arange(count + count // 2)
    angle = seat * _GOLDEN_ANGLE
    seats = np.sqrt((seat + 0.5) / len(seat))[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    taken = seats[linear_sum_assignment(cdist(places, seats, "sqeuclidean"))[1]]
    taken -= (taken.max(axis=0) + taken.min(axis=0)) / 2
    return np.asarray(taken / max(np.abs(taken).max(), 1e-12))


def network_layout(findings: Findings) -> pd.DataFrame:
    """`x` and `y` from -1 to 1, indexed by gene, from springs on the strongest edges."""
    edges = style.required(findings.edges, "networks")
    genes = pd.Index(findings.genes["gene"][findings.genes["in_network"]])
    pairs = [genes.get_indexer(edges[end]) for end in ("gene_a", "gene_b")]
    strength = edges["partial_correlation"].abs().groupby(pairs).sum()
    strength = strength.nlargest(_EDGES_PER_GENE * len(genes)) / strength.max()
    graph = nx.empty_graph(len(genes))
    graph.add_weighted_edges_from((a, b, weight) for (a, b), weight in strength.items())
    # A faint tie to one anchor keeps separate components together.
    graph.add_weighted_edges_from((len(genes), gene, 0.02) for gene in range(len(genes)))
    springs = nx.spring_layout(graph, seed=0, iterations=int(np.clip(20_000 / len(genes), 20, 200)))
    places = np.array([springs[gene] for gene in range(len(genes))])
    return pd.DataFrame(_spread_out(places), genes, ["x", "y"])
