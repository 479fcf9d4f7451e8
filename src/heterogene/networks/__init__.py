"""Nested Gaussian graphical models: groups, subgroups and their gene networks."""

from heterogene.networks.estimator import HierarchicalGGM
from heterogene.networks.glasso import GraphicalLasso, graphical_lasso
from heterogene.networks.hierarchy import HierarchyTest
from heterogene.networks.limits import supported_panel_size

__all__ = [
    "GraphicalLasso",
    "HierarchicalGGM",
    "HierarchyTest",
    "graphical_lasso",
    "supported_panel_size",
]
