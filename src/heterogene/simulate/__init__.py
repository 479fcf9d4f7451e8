"""Simulated cohorts with their truth: both papers' designs, and our own."""

from heterogene.simulate.clusters import CLUSTER_CASES, ClusterCohort, cluster_cohort
from heterogene.simulate.networks import NETWORK_DESIGNS, PAIRINGS, NetworkCohort, network_cohort

__all__ = [
    "CLUSTER_CASES",
    "NETWORK_DESIGNS",
    "PAIRINGS",
    "ClusterCohort",
    "NetworkCohort",
    "cluster_cohort",
    "network_cohort",
]
