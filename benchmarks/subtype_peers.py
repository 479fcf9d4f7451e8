"""Two ordinary ways to cluster a prepared cohort without being told K."""

import random

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph

from heterogene.core.arrays import Floats, Ints


def _components(X: Floats) -> Floats:
    variable = X[:, np.argsort(-X.var(axis=0))[:2000]]
    return PCA(svd_solver="full").fit_transform(variable)


def kmeans_silhouette(X: Floats) -> Ints:
    """K from 2 to 10, with 20 starts."""
    Z = _components(X)
    partitions = (KMeans(k, n_init=20, random_state=0).fit_predict(Z) for k in range(2, 11))
    return max(partitions, key=lambda labels: silhouette_score(Z, labels))


def leiden(X: Floats) -> Ints:
    """Modularity on 14 neighbours in 30 components."""
    import igraph  # GPL, so only the benchmarks have it

    neighbours = kneighbors_graph(_components(X)[:, :30], 14)
    graph = igraph.Graph(len(X), list(zip(*neighbours.nonzero(), strict=True))).simplify()
    random.seed(0)
    return np.array(graph.community_leiden("modularity", n_iterations=-1).membership)
