"""The second paper's tables, and ours: `python -m benchmarks.networks_paper [PART ...]`."""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from benchmarks.cohorts import expression_path
from benchmarks.network_peers import COVARIANCE_TYPES, MOST_CLUSTERS
from benchmarks.network_runs import FIRST_FRESH_SEED, SETTINGS, replicates
from benchmarks.null_cohorts import NULL_KINDS, null_cohort
from benchmarks.runner import Row, markdown, run_resumably
from heterogene import HierarchicalGGM, read_expression
from heterogene.simulate import PAIRINGS

MEASURES = {
    "count": "K̂",
    "clustering_error": "CE",
    "mean_error": "MSE1",
    "network_error": "MSE2",
    "true_positive_rate": "TPR",
    "false_positive_rate": "FPR",
}
TABLE_1_REPLICATES = {
    "mixture": 20,
    "k-means, silhouette": 20,
    "k-means, elbow": 20,
    "known labels": 20,
    "published": 40,
    "joint": 100,
}


def mean_and_sd(values: pd.Series) -> str:
    return "" if values.isna().all() else f"{values.mean():.3f} ({values.std():.3f})"


def brief(runs: pd.DataFrame) -> Row:
    rates = {
        f"{short} {level}": runs[f"{level}.{name}"].mean()
        for level in ("groups", "subgroups")
        for name, short in list(MEASURES.items())[-2:]
    }
    return {
        "replicates": len(runs),
        "both counts right": runs["right"].mean(),
        "CE": runs["subgroups.clustering_error"].mean(),
        **rates,
    }


def table1(n_jobs: int) -> pd.DataFrame:
    rows = []
    for pairing, (method, count) in product(("NN/NN", "PL/NN"), TABLE_1_REPLICATES.items()):
        runs = replicates(n_jobs, count, method, pairing=pairing)
        for level in ("groups", "subgroups"):
            rows.append(
                {"networks": pairing, "method": method, "replicates": count, "level": level}
                | {"Per": runs[f"{level}.count_is_right"].mean()}
                | {short: mean_and_sd(runs[f"{level}.{name}"]) for name, short in MEASURES.items()}
            )
    return pd.DataFrame(rows)


def designs(n_jobs: int) -> pd.DataFrame:
    cases = product(
        ("joint", "published"),
        ("balanced", "within_balanced", "imbalanced"),
        map("/".join, PAIRINGS),
    )
    return pd.DataFrame(
        {"method": method, "design": design, "networks": pairing}
        | brief(replicates(n_jobs, 10, method, design, pairing))
        for method, design, pairing in cases
    )


def literal(n_jobs: int) -> pd.DataFrame:
    cases = [("joint", "NN/NN", 50), ("joint", "PL/NN", 20), ("published", "NN/NN", 10)]
    return pd.DataFrame(
        {"method": method, "networks": pairing}
        | brief(replicates(n_jobs, count, method, pairing=pairing, scale="literal"))
        for method, pairing, count in cases
    )


def growth(n_jobs: int) -> pd.DataFrame:
    rows = []
    for method, size in product(("joint", "published"), (0.5, 1, 4, 16)):
        runs = replicates(n_jobs, 10, method, size=size)
        errors = {
            "MSE1": runs["subgroups.mean_error"].mean(),
            "MSE2": runs["subgroups.network_error"].mean(),
            "error of Σ": runs["covariance_error"].mean(),
        }
        rows.append({"method": method, "n": int(1000 * size)} | brief(runs) | errors)
    return pd.DataFrame(rows)


def beyond(n_jobs: int) -> pd.DataFrame:
    """The measures that the paper lacks, one a row."""
    cases = [
        ("both counts right", "right", 100, {}),
        ("both counts right", "right", 100, {"pairing": "PL/NN"}),
        ("both counts right", "right", 40, {"method": "published"}),
        ("edge classes: power", "power", 100, {}),
        ("edge classes: false discovery rate", "false_discovery_rate", 100, {}),
        ("TPR of groups", "groups.true_positive_rate", 20, _DENSE),
        ("FPR of groups", "groups.false_positive_rate", 20, _DENSE),
        ("ARI", "ARI", 30, {"design": "network_only"}),
        ("ARI", "ARI", 10, {"design": "network_only", "method": "k-means, silhouette"}),
        ("ARI", "ARI", 10, {"design": "network_only", "method": "published"}),
        ("one subgroup", "subgroups.count_is_right", 60, {"design": "one_population"}),
        ("one subgroup", "subgroups.count_is_right", 10, _PUBLISHED_NULL),
        ("test of two levels rejects", "rejects", 100, {"design": "one_level"}),
        ("test of two levels rejects", "rejects", 100, {}),
        ("right tree", "tree_is_right", 30, _THREE_LEVELS),
        ("CE", "subgroups.clustering_error", 20, _TRANSFORMED),
        ("CE", "subgroups.clustering_error", 10, {"design": "skewed"}),
        ("converged", "converged", 100, {}),
        ("converged", "converged", 40, {"method": "published"}),
        ("CPU seconds", "seconds", 100, {}),
        ("CPU seconds", "seconds", 40, {"method": "published"}),
    ]
    rows = []
    for name, column, count, case in cases:
        runs = replicates(n_jobs, count, **case)
        about = runs.loc[0, ["method", "design", "pairing"]].rename({"pairing": "networks"})
        rows.append({"measure": name, **about, "replicates": count, "mean": runs[column].mean()})
    return pd.DataFrame(rows)


_DENSE = {"method": "joint, dense", "pairing": "PL/NN"}
_PUBLISHED_NULL = {"method": "published", "design": "one_population"}
_THREE_LEVELS = {"method": "joint, any depth", "design": "three_levels"}
_TRANSFORMED = {"method": "joint, nonparanormal", "design": "skewed"}


def measure_null(kind: str, n_samples: int, seed: int) -> Row:
    X = null_cohort(kind, n_samples, seed)[:, :50]
    return {"one subgroup": HierarchicalGGM().fit(X).n_subgroups_ == 1}


def nulls(n_jobs: int) -> pd.DataFrame:
    """One population that is not Gaussian, or not sparse, with 50 genes."""
    cases = product(NULL_KINDS, (40, 100, 300), range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + 15))
    jobs = ({"kind": kind, "n_samples": n, "seed": seed} for kind, n, seed in cases)
    runs = run_resumably("networks-nulls", measure_null, jobs, n_jobs)
    by_kind = pd.concat([runs, runs.assign(kind="all")]).groupby("kind", sort=False)
    return by_kind["one subgroup"].mean().reset_index()


def measure_held_out(cohort: str, method: str) -> Row:
    X = read_expression(expression_path(cohort)).to_numpy()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    held_out = np.arange(len(X)) % 5 == 0
    if method in SETTINGS:
        models = [HierarchicalGGM(**SETTINGS[method])]
    else:  # chosen on the held-out samples themselves, which flatters it
        shapes = product(range(1, MOST_CLUSTERS + 1), COVARIANCE_TYPES, (1e-6, 0.01, 0.05))
        models = [
            GaussianMixture(k, covariance_type=c, reg_covar=ridge, random_state=0)
            for k, c, ridge in shapes
        ]
    return {"score": max(model.fit(X[~held_out]).score(X[held_out]) for model in models)}


def held_out(n_jobs: int) -> pd.DataFrame:
    cohorts = ("tcga_p53_6types", "tcga_brca_p53")
    table = pd.DataFrame({"cohort": cohorts})
    for method in ("joint", "published", "GaussianMixture"):
        jobs = ({"cohort": cohort, "method": method} for cohort in cohorts)
        table[method] = run_resumably(f"networks-{method}", measure_held_out, jobs, n_jobs).score
    return table


def main() -> None:
    tables = (table1, beyond, nulls, held_out, literal, designs, growth)
    parts = {part.__name__: part for part in tables}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in arguments.parts or parts:
        print(f"## {name}\n\n{markdown(parts[name](arguments.jobs))}\n", flush=True)


if __name__ == "__main__":
    from benchmarks import networks_paper  # by name, so that worker processes can import it

    networks_paper.main()
