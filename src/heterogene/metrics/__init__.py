"""Both papers' measures of how well a result recovers the truth."""

from heterogene.metrics.networks import (
    Level,
    edge_class_recovery,
    level_recovery,
    network_recovery,
)
from heterogene.metrics.partitions import (
    f_score,
    jaccard_index,
    mean_cluster_count,
    mean_selected_genes,
    purity,
    rand_index,
    selection_accuracy,
)

__all__ = [
    "Level",
    "edge_class_recovery",
    "f_score",
    "jaccard_index",
    "level_recovery",
    "mean_cluster_count",
    "mean_selected_genes",
    "network_recovery",
    "purity",
    "rand_index",
    "selection_accuracy",
]
