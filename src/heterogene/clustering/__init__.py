"""Clusters of samples, and the genes that define them."""

from heterogene.clustering.nearest import NearestCentre

__all__ = ["NearestCentre"]
