"""The accuracy and calibration of `SubtypeFinder`: `python -m benchmarks.subtypes [PART ...]`."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, rand_score

from benchmarks.cohorts import expression_path, peer_scores, sample_table
from benchmarks.null_cohorts import NULL_KINDS, null_cohort, planted_cohort
from benchmarks.runner import RUNS, Row, markdown, run_resumably
from benchmarks.subtype_peers import kmeans_silhouette, leiden
from benchmarks.subtype_tasks import draw_task
from heterogene import SubtypeFinder, read_expression
from heterogene.core.arrays import Floats, Ints
from heterogene.preparation import prepare
from heterogene.simulate import cluster_cohort

OTHER_STUDIES = ("golub_raw", "pbmc68k_reduced", "tcga_brca_p53", "tcga_p53_6types")
FIRST_FRESH_SEED = 3000  # develop on lower seeds
METHODS = {
    "heterogene": lambda X: SubtypeFinder(n_resamples=1).fit_predict(X),
    "kmeans_silhouette": kmeans_silhouette,
    "leiden": leiden,
}


def seeds(count: int) -> range:
    return range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)


def measure_command(study: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("heterogene"), "cluster", expression_path(study)]
        subprocess.run([*command, "--out", f"{folder}/result", "--quiet"], check=True)
        found = pd.read_csv(f"{folder}/result/samples.tsv", sep="\t")["cluster"]
    classes = sample_table(study)["label"]
    ari = adjusted_rand_score(classes, found)
    return {"classes": classes.nunique(), "K": found.nunique(), "heterogene": ari}


def cohorts(n_jobs: int) -> pd.DataFrame:
    peers = peer_scores()[["kmeans_silhouette", "ccp_pam_pac", "leiden", "sparcl_true_k"]]
    jobs = [{"study": study} for study in peers.index]
    table = run_resumably("subtypes-cohorts", measure_command, jobs, n_jobs).join(peers, on="study")
    means = table.drop(columns=["study", "classes", "K"]).mean()
    mean_row = pd.DataFrame([{"study": "mean", "classes": "", "K": "", **means}])
    return pd.concat([table, mean_row])


@lru_cache(maxsize=1)
def prepared(study: str) -> Floats:
    return prepare(read_expression(expression_path(study))).values.to_numpy()


def measure_task(method: Callable[[Floats], Ints], study: str, seed: int) -> Row:
    classes = sample_table(study)["label"].replace("READ", "COAD")
    rows = draw_task(classes, seed)
    found = method(prepared(study)[rows])
    return {"ari": adjusted_rand_score(classes.iloc[rows], found)}


def tasks(n_jobs: int) -> pd.DataFrame:
    """To judge a change, rename `.runs/subtypes-tasks-heterogene.jsonl` to `...-before.jsonl`."""
    studies = [*peer_scores().index, *OTHER_STUDIES]
    jobs = [{"study": study, "seed": seed} for study in studies for seed in seeds(15)]
    methods = METHODS
    if (RUNS / "subtypes-tasks-before.jsonl").exists():
        methods = METHODS | {"before": METHODS["heterogene"]}
    columns = {}
    for name, method in methods.items():
        runs = run_resumably(f"subtypes-tasks-{name}", partial(measure_task, method), jobs, n_jobs)
        columns[name] = runs.groupby("study", sort=False)["ari"].mean()
    table = pd.DataFrame(columns)
    if "before" in table:
        versions = table[["heterogene", "before"]]
        winners = (versions.sum() - versions).idxmax(axis=1)
        table["chosen on the other studies"] = [table.at[pair] for pair in winners.items()]
    table.loc["mean"] = table.mean()
    return table.reset_index()


def measure_null(kind: str, n_samples: int, seed: int) -> Row:
    finder = SubtypeFinder(n_resamples=1).fit(null_cohort(kind, n_samples, seed))
    return {"K = 1": finder.n_clusters_ == 1, "p < 0.05": finder.p_value_ < 0.05}


def nulls(n_jobs: int) -> pd.DataFrame:
    jobs = (
        {"kind": kind, "n_samples": n, "seed": seed}
        for kind in NULL_KINDS
        for n in (30, 60, 150, 300)
        for seed in seeds(15)
    )
    runs = run_resumably("subtypes-nulls", measure_null, jobs, n_jobs)
    views = [runs, runs.assign(kind=runs.n_samples.map("n = {}".format)), runs.assign(kind="all")]
    table = pd.concat(views).groupby("kind", sort=False)[["K = 1", "p < 0.05"]].mean()
    return table.reset_index()


def measure_simulation(design: str, seed: int) -> Row:
    genes = None
    if design == "8 to 12 classes":
        X, classes = planted_cohort(np.full(8 + seed % 5, 15 + 5 * (seed % 3)), 3, seed)
    elif design == "one class of 5%":
        shares = [(19, 1), (10, 9, 1), (8, 6, 5, 1)][seed % 3]
        X, classes = planted_cohort(np.array(shares) * (6 + seed % 7), 3, seed)
    elif design == "overlapping classes":
        X, classes = planted_cohort(np.full(2 + seed % 3, 50), 0.7 + 0.1 * (seed % 5), seed)
    else:
        # 2.6 is the mean variance of a signal gene.
        cohort = cluster_cohort(design.split(",")[0], seed, 2.6 if "noise" in design else 0.2)
        X, classes, genes = cohort.X, cohort.labels, cohort.signal
    finder = SubtypeFinder().fit(X)
    majority = pd.crosstab(finder.labels_, classes).idxmax(axis=1).to_numpy()
    sure = (finder.confidence_ > 0.9) & (finder.n_clusters_ > 1)
    return {
        "right K": finder.n_clusters_ == classes.max() + 1,
        "Rand": rand_score(classes, finder.labels_),
        "AF": np.nan if genes is None else (finder.get_support() == genes).mean(),
        "confident": sure.mean(),
        "confident and right": (sure & (majority[finder.labels_] == classes)).mean(),
    }


def simulations(n_jobs: int) -> pd.DataFrame:
    designs = ["Ia", "Ib", "IIa", "IIb", "IIIa", "IIIb", "Ia, loud noise", "Ib, loud noise"]
    designs += ["8 to 12 classes", "one class of 5%", "overlapping classes"]
    jobs = ({"design": design, "seed": seed} for design in designs for seed in seeds(40))
    runs = run_resumably("subtypes-simulations", measure_simulation, jobs, n_jobs)
    table = runs.drop(columns="seed").groupby("design", sort=False).mean()
    table["right among confident"] = table.pop("confident and right") / table["confident"]
    return table.reset_index()


def main() -> None:
    parts = {part.__name__: part for part in (cohorts, tasks, simulations, nulls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"## {name}\n\n{markdown(parts[name](arguments.jobs))}\n", flush=True)


if __name__ == "__main__":
    from benchmarks import subtypes  # by name, so that worker processes can import the functions

    subtypes.main()
