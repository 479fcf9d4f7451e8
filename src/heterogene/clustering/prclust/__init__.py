"""PRclust (Pan, Shen and Liu, 2013): a centroid for each sample, fused by a truncated penalty."""

from heterogene.clustering.prclust.estimator import PRclust

__all__ = ["PRclust"]
