"""The whole tree, as `run` gives it with default settings: right, repeatable, and not invented.

python -m benchmarks.nested [paper] [nulls] [real] [--seeds 10] [--first-seed 1000] [--jobs 1]
"""

import argparse
import logging
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.cohorts import expression_path, sample_table
from benchmarks.null_cohorts import GRADIENT_KINDS, NULL_KINDS, gradient_cohort, null_cohort
from benchmarks.runner import Row, markdown, run_resumably
from heterogene import analyze, read_expression
from heterogene.simulate.networks import PAIRINGS, network_cohort

DESIGNS = ("balanced", "within_balanced", "imbalanced", "network_only")
NULL_SIZES = (60, 150, 400)
COHORTS = ("tcga_p53_6types", "tcga_brca_p53", "tcga_brca_kegg", "tcga_counts_4types")
RIGHT = 0.95


def paper(design: str, seed: int) -> Row:
    """A level is right if it has the true number of nodes, and nearly their members."""
    cohort = network_cohort(design, *PAIRINGS[seed % len(PAIRINGS)], random_state=seed)
    found = analyze(cohort.X, jobs=1).samples
    truths = {"group": cohort.group_labels, "subgroup": cohort.labels}
    row = {f"{name} ARI": adjusted_rand_score(truths[name], found[name]) for name in truths}
    right = [
        found[name].max() == truth.max() + 1 and row[f"{name} ARI"] >= RIGHT
        for name, truth in truths.items()
    ]
    return row | {"both right": all(right)}


def null(kind: str, n_samples: int, seed: int) -> Row:
    X = (null_cohort if kind in NULL_KINDS else gradient_cohort)(kind, n_samples, seed)
    result = analyze(X, transform="none", jobs=1)
    by_networks = any(
        hasattr(division.classifier, "estimator") for division in result.model.classifier.divisions
    )
    return {
        "one subgroup": result.summary["n_subgroups"] == 1,
        "none distinct": result.summary["n_distinct"] == 1,
        "divided by the networks": by_networks,
    }


def real(cohort: str, seed: int) -> Row:
    """The subgroups' purity, and their agreement under another seed and without 5% of samples."""
    expression = read_expression(expression_path(cohort))

    def subgroups(values: pd.DataFrame, own_seed: int) -> pd.Series:
        return analyze(values, seed=own_seed, jobs=1).samples.set_index("sample")["subgroup"]

    found, reseeded = subgroups(expression, seed), subgroups(expression, seed + 1)
    fewer = subgroups(expression.sample(frac=0.95, random_state=seed), seed)
    classes = pd.crosstab(found, sample_table(cohort)["label"].replace("READ", "COAD"))
    return {
        "subgroups": found.nunique(),
        "purity": classes.max(axis=1).sum() / np.sum(classes.to_numpy()),
        "ARI, another seed": adjusted_rand_score(found, reseeded),
        "ARI, without 5%": adjusted_rand_score(found[fewer.index], fewer),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["paper", "nulls", "real"])
    parser.add_argument("--seeds", type=int, default=10, help="of each of the paper's designs")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    fewer_seeds = seeds[: max(1, len(seeds) // 3)]
    parts = {
        "paper": (paper, {"design": DESIGNS, "seed": seeds}),
        "nulls": (
            null,
            {"kind": NULL_KINDS + GRADIENT_KINDS, "n_samples": NULL_SIZES, "seed": fewer_seeds},
        ),
        "real": (real, {"cohort": COHORTS, "seed": seeds[:1]}),
    }
    for part in options.parts:
        measure, grid = parts[part]
        jobs = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        rows = run_resumably(f"nested-{part}", measure, jobs, options.jobs)
        by, *others = grid
        means = rows.drop(columns=others).groupby(by, sort=False).mean().reset_index()
        print(f"## {part}\n\n{markdown(means, 2)}\n")


if __name__ == "__main__":
    main()
