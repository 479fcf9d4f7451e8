"""BiRClust: k-means with one penalty that fuses clusters and one that drops genes."""

from heterogene.clustering.birclust.estimator import BiRClust
from heterogene.clustering.birclust.path import SolutionPath

__all__ = ["BiRClust", "SolutionPath"]
