"""The second paper's estimator: penalised fusion of a nested mixture, objective (2.1)."""

from heterogene.networks.published.tuning import fit_published

__all__ = ["fit_published"]
