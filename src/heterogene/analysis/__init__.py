"""The whole analysis: preparation, clusters, networks and comparison, saved and applied again."""

from heterogene.analysis.pipeline import analyze
from heterogene.analysis.result import Result, load

__all__ = ["Result", "analyze", "load"]
