"""The default clustering: whether there are subtypes, how many, and which genes define them."""

from heterogene.clustering.finder.classifier import SubtypeClassifier
from heterogene.clustering.finder.estimator import SubtypeFinder

__all__ = ["SubtypeClassifier", "SubtypeFinder"]
