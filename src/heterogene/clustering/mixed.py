"""Algorithm 2 of the BiRClust paper."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

from sklearn.utils._param_validation import StrOptions

from heterogene.clustering.base import SHARED_CONSTRAINTS, Clusterer
from heterogene.clustering.birclust import BiRClust
from heterogene.clustering.sparse_kmeans import SparseKMeans
from heterogene.core.arrays import Seed


@dataclass(eq=False, repr=False)
class MixedClust(Clusterer):
    """`BiRClust` counts the clusters, then `SparseKMeans` finds them and their genes.

    Parameters
    ----------
    tuning : BiRClust's: "likelihood", "stability" (the paper's) or "gap".
    n_clusters : the number of clusters, if it is known. BiRClust is then not needed.
    l1_bound : sparse k-means' bound on the gene weights. None finds the clusters by the gap,
        and then takes the smallest bound that keeps them.
    dissimilarity : "euclidean", or "correlation" between samples.

    Attributes
    ----------
    Those of `SparseKMeans`, except `gaps_`.
    """

    tuning: str = "likelihood"
    _: KW_ONLY
    n_clusters: int | None = None
    l1_bound: float | None = None
    dissimilarity: str = "euclidean"
    random_state: Seed = 0
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = SHARED_CONSTRAINTS | {
        "tuning": [StrOptions({"likelihood", "gap", "stability"})],
        "l1_bound": SparseKMeans._parameter_constraints["l1_bound"],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, samples × genes."""
        X = self._training_matrix(X)
        shared = {name: getattr(self, name) for name in ("dissimilarity", "random_state", "n_jobs")}
        count = self.n_clusters or BiRClust(self.tuning, **shared).fit(X).n_clusters_
        sparse = SparseKMeans(count, l1_bound=self.l1_bound, fewest_genes=True, **shared).fit(X)
        self._store(
            X,
            sparse.labels_,
            support=sparse.support_,
            gene_scores=sparse.gene_scores_,
            classifier=sparse.classifier_,
        )
        self.l1_bound_ = sparse.l1_bound_
        return self
