"""One simulated cohort, one method, and every measure: the unit of `networks_paper`."""

import time
from dataclasses import asdict

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.network_peers import by_elbow, by_silhouette, two_step_kmeans, two_step_mixture
from benchmarks.runner import Row, run_resumably
from heterogene import HierarchicalGGM
from heterogene.metrics import edge_class_recovery, level_recovery, network_recovery
from heterogene.metrics.networks import NetworkRecovery, true_levels
from heterogene.simulate import NetworkCohort, network_cohort

# No choice in either method was made on seeds from here up.
FIRST_FRESH_SEED = 5000
PEERS = {
    "mixture": lambda cohort: two_step_mixture(cohort.X, np.bincount(cohort.group_of)),
    "k-means, silhouette": lambda cohort: two_step_kmeans(cohort.X, by_silhouette),
    "k-means, elbow": lambda cohort: two_step_kmeans(cohort.X, by_elbow),
}
SETTINGS = {
    "joint": {},
    "published": {"method": "published"},
    "known labels": {},
    "joint, dense": {"edge_penalty": 1.33},
    "joint, nonparanormal": {"nonparanormal": True},
    "joint, any depth": {"n_levels": "auto"},
}


def _flat(recovery: NetworkRecovery) -> Row:
    levels = asdict(recovery).items()
    row = {f"{level}.{name}": value for level, found in levels for name, value in found.items()}
    return row | {"right": recovery.groups.count_is_right and recovery.subgroups.count_is_right}


def _tree_is_right(fitted: HierarchicalGGM, cohort: NetworkCohort) -> bool:
    """Whether, with each subgroup named for its majority, every level is the true partition."""
    names = pd.crosstab(fitted.labels_, cohort.labels).idxmax(axis=1).to_numpy()
    if fitted.tree_.shape != cohort.tree.shape:
        return False
    levels = zip(fitted.tree_, cohort.tree[:, names], strict=True)
    return all(adjusted_rand_score(found, true) == 1 for found, true in levels)


def measure(method: str, design: str, pairing: str, scale: str, size: float, seed: int) -> Row:
    cohort = network_cohort(design, *pairing.split("/"), scale, seed, size_factor=size)
    if method in PEERS:
        levels = PEERS[method](cohort)
        row = _flat(NetworkRecovery(*map(level_recovery, levels, true_levels(cohort))))
        return row | {"ARI": adjusted_rand_score(cohort.labels, levels[1].labels)}

    known = {"groups": cohort.group_labels, "subgroups": cohort.labels}
    began = time.process_time()
    fitted = HierarchicalGGM(**SETTINGS[method])
    fitted.fit(cohort.X, **(known if method == "known labels" else {}))
    seconds = time.process_time() - began

    differing = fitted.edges_[fitted.edges_["class"] != "common"]
    not_common = np.zeros((cohort.X.shape[1],) * 2, dtype=bool)
    not_common[differing.gene_a.to_numpy(int), differing.gene_b.to_numpy(int)] = True
    nearest = pd.crosstab(fitted.labels_, cohort.labels).idxmax(axis=1).to_numpy()
    covariance_errors = np.linalg.norm(
        fitted.covariances_ - cohort.covariances[nearest], axis=(1, 2)
    )
    p_value = fitted.hierarchy_.p_value
    return {
        **_flat(network_recovery(fitted, cohort)),
        **asdict(edge_class_recovery(not_common | not_common.T, cohort)),
        "ARI": adjusted_rand_score(cohort.labels, fitted.labels_),
        "covariance_error": covariance_errors.mean(),
        "tree_is_right": _tree_is_right(fitted, cohort),
        "rejects": p_value is not None and p_value <= 0.05,
        "converged": fitted.converged_,
        "seconds": seconds,
    }


def replicates(
    n_jobs: int,
    count: int,
    method: str = "joint",
    design: str = "imbalanced",
    pairing: str = "NN/NN",
    scale: str = "unit",
    size: float = 1,
) -> pd.DataFrame:
    """A row for each replicate. Each method has a log of its own, which all the tables share."""
    job = {"method": method, "design": design, "pairing": pairing, "scale": scale, "size": size}
    jobs = (job | {"seed": FIRST_FRESH_SEED + replicate} for replicate in range(count))
    name = method.replace(",", "").replace(" ", "-")
    return run_resumably(f"networks-{name}", measure, jobs, n_jobs)
