"""The accuracy and calibration of `SubtypeFinder`: `python -m benchmarks.subtypes [PART ...]`."""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, rand_score

from benchmarks.cohorts import DATA, expression_path, peer_scores, sample_table
from benchmarks.null_cohorts import (
    GRADIENT_KINDS,
    NULL_KINDS,
    gradient_cohort,
    null_cohort,
    planted_cohort,
)
from benchmarks.runner import Row, markdown, run_resumably
from heterogene import SubtypeFinder, analyze, read_expression
from heterogene.simulate import cluster_cohort
from heterogene.subtypes import LEVELS, SubtypeTree

FIRST_FRESH_SEED = 3000  # develop on lower seeds
# Diseases that no other cohort has. They have no say in any choice, so score them rarely.
SET_ASIDE = (
    "acc_tcga",
    "asthma_nasal",
    "endometrium_tcga_array",
    "endometrium_tcga_rppa",
    "hnsc_tcga",
    "oesophagus_tcga_mirna",
    "paed_lgg_bergthold",
    "paed_lgg_mascelli",
    "pilocytic_zakrzewski",
    "testis_tcga_mirna",
)


def seeds(count: int) -> range:
    return range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)


def measure_cohort(study: str) -> Row:
    """At the defaults, and again under another seed without 5% of the samples."""
    values = read_expression(expression_path(study))
    result = analyze(values, network_method=None, jobs=1)
    found = result.samples.set_index("sample")
    fewer = values.sample(frac=0.95, random_state=FIRST_FRESH_SEED)
    again = analyze(fewer, network_method=None, jobs=1, seed=FIRST_FRESH_SEED).samples
    shared, classes = found.loc[again["sample"]], sample_table(study).loc[found.index, "label"]
    return {
        "classes": classes.nunique(),
        "K": result.summary["n_clusters"],
        "distinct": result.summary["n_distinct"],
        "least stability": min(result.summary["evidence"]["stability"]),
        "ARI": adjusted_rand_score(classes, found["cluster"]),
        "best level": max(adjusted_rand_score(classes, found[level]) for level in LEVELS),
        "repeat": adjusted_rand_score(shared["cluster"], again["cluster"]),
        "repeat, subgroups": adjusted_rand_score(shared["subgroup"], again["subgroup"]),
    }


def _scored(peers: pd.DataFrame, n_jobs: int) -> pd.DataFrame:
    jobs = [{"study": study} for study in peers.index]
    table = run_resumably("subtypes-cohorts", measure_cohort, jobs, n_jobs).join(peers, on="study")
    counts = ["classes", "K", "distinct"]
    mean = {
        "study": "mean",
        **dict.fromkeys(counts, ""),
        **table.drop(columns=["study", *counts]).mean(),
    }
    return pd.concat([table, pd.DataFrame([mean])])


def _modern_peers() -> pd.DataFrame:
    peers = pd.read_csv(DATA / "cohorts.tsv", sep="\t", index_col=0)
    return peers[["kmeans_silhouette", "ccp_hc_pac", "leiden", "leiden_best_of_3"]]


def classic(n_jobs: int) -> pd.DataFrame:
    return _scored(peer_scores()[["kmeans_silhouette", "ccp_pam_pac", "leiden"]], n_jobs)


def modern(n_jobs: int) -> pd.DataFrame:
    return _scored(_modern_peers().drop(list(SET_ASIDE)), n_jobs)


def set_aside(n_jobs: int) -> pd.DataFrame:
    return _scored(_modern_peers().loc[list(SET_ASIDE)], n_jobs)


def measure_null(kind: str, n_samples: int, seed: int) -> Row:
    finder = SubtypeFinder().fit(null_cohort(kind, n_samples, seed))
    return {"one subgroup": finder.levels_[-1].n_nodes == 1, "p < 0.05": finder.p_value_ < 0.05}


def measure_gradient(kind: str, n_samples: int, seed: int) -> Row:
    finder = SubtypeFinder().fit(gradient_cohort(kind, n_samples, seed))
    tree = SubtypeTree(pd.RangeIndex(n_samples), finder.levels_)
    return {"divided": finder.n_clusters_ > 1, "called distinct": tree.n_distinct > 1}


def _by_kind(runs: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([runs, runs.assign(kind="all")]).drop(columns=["n_samples", "seed"])
    return table.groupby("kind", sort=False).mean().reset_index()


def nulls(n_jobs: int) -> pd.DataFrame:
    sizes = (30, 60, 150, 300)
    jobs = (
        {"kind": k, "n_samples": n, "seed": s} for k in NULL_KINDS for n in sizes for s in seeds(5)
    )
    return _by_kind(run_resumably("subtypes-nulls", measure_null, jobs, n_jobs))


def gradients(n_jobs: int) -> pd.DataFrame:
    sizes = (100, 250, 500)
    jobs = (
        {"kind": k, "n_samples": n, "seed": s}
        for k in GRADIENT_KINDS
        for n in sizes
        for s in seeds(4)
    )
    return _by_kind(run_resumably("subtypes-gradients", measure_gradient, jobs, n_jobs))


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
    designs = ["Ia", "Ib", "IIa", "IIb", "IIIa", "IIIb", "Ib, loud noise"]
    designs += ["8 to 12 classes", "one class of 5%", "overlapping classes"]
    jobs = ({"design": design, "seed": seed} for design in designs for seed in seeds(20))
    runs = run_resumably("subtypes-simulations", measure_simulation, jobs, n_jobs)
    table = runs.drop(columns="seed").groupby("design", sort=False).mean()
    table["right among confident"] = table.pop("confident and right") / table["confident"]
    return table.reset_index()


def main() -> None:
    parts = {
        part.__name__: part for part in (classic, modern, simulations, nulls, gradients, set_aside)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.parts or list(parts)[:-1]:
        print(f"## {name}\n\n{markdown(parts[name](arguments.jobs))}\n", flush=True)


if __name__ == "__main__":
    from benchmarks import subtypes  # by name, so that worker processes can import the functions

    subtypes.main()
