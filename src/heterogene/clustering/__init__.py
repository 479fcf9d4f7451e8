"""Clusters of samples, and the genes that define them."""

from heterogene.clustering.finder import SubtypeClassifier, SubtypeFinder
from heterogene.clustering.nearest import NearestCentre

__all__ = ["NearestCentre", "SubtypeClassifier", "SubtypeFinder"]
