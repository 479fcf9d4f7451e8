"""Tables 1 to 3, 5 and 6 of the BiRClust paper: `python -m benchmarks.clustering_paper`."""

import argparse
import time
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from benchmarks.cohorts import expression_path, sample_table
from benchmarks.runner import markdown, run_resumably
from heterogene import metrics
from heterogene.clustering import BiRClust, MixedClust, PRclust, SparseKMeans
from heterogene.numerics.kmeans import gram_factor, kmeans
from heterogene.reading import read_expression
from heterogene.simulate.clusters import CLUSTER_CASES, cluster_cohort

REAL_COHORTS = ("leukemia", "lymphoma")


class GapKMeans(BaseEstimator):
    """k-means. Without a count, it takes the first whose gap is within an error of the next's.

    The reference is uniform on each gene's range (Tibshirani, Walther and Hastie, 2001).
    """

    def __init__(self, n_clusters=None, random_state=0):
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X):
        narrow = gram_factor(X - X.mean(axis=0))
        count = self.n_clusters or self._count(X, narrow)
        self.labels_ = kmeans(narrow, count, self.random_state, n_init=100).labels
        self.support_ = np.ones(X.shape[1], bool)
        return self

    def _count(self, X, narrow, n_references=10, most=10):
        rng = np.random.default_rng(self.random_state)
        references = [
            gram_factor(rng.uniform(-0.5, 0.5, X.shape) * np.ptp(X, axis=0))
            for _ in range(n_references)
        ]
        previous = -np.inf
        for count in range(1, most + 1):
            observed, *expected = np.log([kmeans(Z, count).inertia for Z in (narrow, *references)])
            gap = np.mean(expected) - observed
            if previous >= gap - np.std(expected) * np.sqrt(1 + 1 / n_references):
                return count - 1
            previous = gap
        return most


METHODS = {
    "birclust": BiRClust,
    "birclust-gap": partial(BiRClust, "gap"),
    "birclust-stability": partial(BiRClust, "stability"),
    "prclust": PRclust,
    "kmeans": GapKMeans,
    "sparse-kmeans": SparseKMeans,
    "mixed": MixedClust,
}
TOLD_THE_COUNT_IN_TABLE_5 = ("kmeans", "sparse-kmeans")
# The paper simulates neither of these.
REAL_COHORTS_ONLY = ("birclust-stability", "mixed")


@cache
def real_cohort(name):
    """The matrix as published, and the diagnoses."""
    expression = read_expression(expression_path(name))
    return expression.to_numpy(), sample_table(name).loc[expression.index, "label"].to_numpy()


def fit_and_score(estimator, X, truth):
    started = time.process_time()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PRclust found no two clusters")
        labels = estimator.fit(X).labels_
    seconds = time.process_time() - started
    return {
        "Kopt": metrics.mean_cluster_count([labels]),
        "Rand": metrics.rand_index(truth, labels),
        "Jaccard": metrics.jaccard_index(truth, labels),
        "F-score": metrics.f_score(truth, labels),
        "Purity": metrics.purity(truth, labels),
        "SF": metrics.mean_selected_genes(estimator.support_),
        "seconds": seconds,
    }


def simulated_run(method, case, seed):
    cohort, estimator = cluster_cohort(case, seed), METHODS[method](random_state=seed)
    scores = fit_and_score(estimator, cohort.X, cohort.labels)
    return scores | {"AF": metrics.selection_accuracy(cohort.signal, estimator.support_)}


def real_run(method, cohort, seed):
    X, truth = real_cohort(cohort)
    count = len(set(truth)) if method in TOLD_THE_COUNT_IN_TABLE_5 else None
    scores = fit_and_score(METHODS[method](n_clusters=count, random_state=seed), X, truth)
    return scores | {"errors": round(len(X) * (1 - scores["Purity"]))}


def selection_run(tuning, cohort, seed):
    model = MixedClust(tuning, random_state=seed).fit(real_cohort(cohort)[0])
    return {"K": model.n_clusters_, "genes": model.get_support(indices=True).tolist()}


def runs_by_method(name, measure, methods, field, values, n_seeds, n_jobs):
    """Each method has a log of its own, so that it can be repeated alone."""
    return pd.concat(
        run_resumably(
            f"clustering_{name}_{method}",
            measure,
            [
                {"method": method, field: value, "seed": seed}
                for seed in range(n_seeds)
                for value in values
            ],
            n_jobs,
        )
        for method in methods
    )


def print_simulations(options):
    methods = [method for method in options.methods if method not in REAL_COHORTS_ONLY]
    if not methods:
        return
    runs = runs_by_method(
        "simulated", simulated_run, methods, "case", CLUSTER_CASES, options.replicates, options.jobs
    )
    print(f"\nTables 1 to 3: means of {options.replicates} replicates\n")
    means = runs.drop(columns="seed").groupby(["case", "method"], sort=False).mean()
    print(markdown(means.loc[list(CLUSTER_CASES)].reset_index()), end="\n\n")
    print(markdown(means.groupby("method", sort=False)[["Rand", "AF"]].mean().reset_index()))


def print_real_cohorts(options):
    runs = runs_by_method(
        "real", real_run, options.methods, "cohort", REAL_COHORTS, options.seeds, options.jobs
    )

    def span(values):
        return " to ".join(dict.fromkeys(f"{value:.0f}" for value in (min(values), max(values))))

    table = runs.groupby(["cohort", "method"], sort=False).agg(
        K=("Kopt", span), errors=("errors", span), genes=("SF", span), seconds=("seconds", "median")
    )
    print(f"\nTable 5: ranges over {options.seeds} seeds\n")
    print(markdown(table.loc[list(REAL_COHORTS)].reset_index(), digits=2))


def print_frequencies(options):
    jobs = [
        {"tuning": tuning, "cohort": cohort, "seed": seed}
        for tuning in ("stability", "likelihood")
        for cohort in REAL_COHORTS
        for seed in range(options.replicates)
    ]
    runs = run_resumably("clustering_frequencies", selection_run, jobs, options.jobs)
    rows = []
    for (cohort, tuning), group in runs.groupby(["cohort", "tuning"], sort=False):
        n_genes = real_cohort(cohort)[0].shape[1]
        selections = np.concatenate(list(group["genes"])).astype(int)
        shares = np.bincount(selections, minlength=n_genes) / len(group)
        rows.append(
            {
                "cohort": cohort,
                "tuning": tuning,
                "never": (shares == 0).sum(),
                "under half": ((shares > 0) & (shares < 0.5)).sum(),
                "at least half": (shares >= 0.5).sum(),
                "median genes": round(group["genes"].map(len).median()),
                "runs by K": dict(sorted(group["K"].value_counts().items())),
            }
        )
    print(f"\nTable 6: genes by how often {options.replicates} runs of MixedClust select them\n")
    print(markdown(pd.DataFrame(rows)))


def main():
    tables = {"1-3": print_simulations, "5": print_real_cohorts, "6": print_frequencies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--replicates", type=int, default=100, help="for Tables 1 to 3 and 6")
    parser.add_argument("--seeds", type=int, default=10, help="for Table 5")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for table in options.tables:
        if table != "6" or "mixed" in options.methods:
            tables[table](options)


if __name__ == "__main__":
    from benchmarks import clustering_paper  # by name, so that worker processes can import it

    clustering_paper.main()
