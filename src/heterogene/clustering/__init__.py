"""Clusters of samples, and the genes that define them."""

from heterogene.clustering.birclust import BiRClust, SolutionPath
from heterogene.clustering.finder import SubtypeClassifier, SubtypeFinder
from heterogene.clustering.frequency import selection_frequency
from heterogene.clustering.mixed import MixedClust
from heterogene.clustering.nearest import NearestCentre
from heterogene.clustering.prclust import PRclust
from heterogene.clustering.sparse_kmeans import SparseKMeans

__all__ = [
    "BiRClust",
    "MixedClust",
    "NearestCentre",
    "PRclust",
    "SolutionPath",
    "SparseKMeans",
    "SubtypeClassifier",
    "SubtypeFinder",
    "selection_frequency",
]
