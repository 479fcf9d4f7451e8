"""Nested Gaussian graphical models: groups, subgroups and their gene networks."""

from heterogene.networks.glasso import GraphicalLasso, graphical_lasso

__all__ = ["GraphicalLasso", "graphical_lasso"]
