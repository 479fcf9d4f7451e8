"""The inputs, each named by a kind and its numbers, such as "planted 10000 2000"."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.cohorts import expression_path, sample_table
from heterogene import read_expression
from heterogene.core.arrays import Ints
from heterogene.simulate import cluster_cohort, network_cohort
from heterogene.simulate.demo import demo_cohort

SEED = 7000


@dataclass(frozen=True)
class Input:
    """What a tool is given, the right labels if there are any, and a penalty if it takes one."""

    X: Any
    labels: Ints | None = None
    penalty: float = 0.0


def _planted(n_samples: int, n_genes: int) -> Input:
    """Five unequal subtypes, each 2 SDs up in 20 markers, under three factors that they share."""
    rng = np.random.default_rng(SEED)
    labels = rng.choice(5, n_samples, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    loadings = rng.normal(0, 0.2, (3, n_genes))
    markers = rng.permutation(n_genes)[:100].reshape(5, 20)
    X = rng.standard_normal((n_samples, n_genes))
    for row, label in zip(X, labels, strict=True):  # by row: no second matrix in the peak memory
        row += rng.standard_normal(3) @ loadings
        row[markers[label]] += 2
    return Input(X, labels)


def load(name: str, shrink: int) -> Input:
    """`shrink` divides the sizes, for a quick trial of the benchmark itself."""
    match name.split():
        case ["leukemia"]:
            X = read_expression(expression_path("leukemia")).to_numpy()
            labels = sample_table("leukemia")["label"].factorize()[0]
            return Input(np.ascontiguousarray(X[:, : X.shape[1] // shrink**2]), labels)
        case ["Ib"]:
            cohort = cluster_cohort("Ib", SEED)
            return Input(cohort.X[:, : max(1000 // shrink**2, 20)], cohort.labels)
        case ["nested", n, p]:
            size, n_genes = int(n) / 1000 / shrink, max(int(p) // shrink // 10 * 10, 20)
            nested = network_cohort(random_state=SEED, size_factor=size, n_genes=n_genes)
            return Input(nested.X, nested.labels)
        case ["planted", n, p]:
            return _planted(int(n) // shrink, max(int(p) // shrink, 100))
        case ["correlations", p, penalty]:
            genes = read_expression(expression_path("tcga_brca_kegg"))
            variable = genes[genes.var().nlargest(int(p) // shrink).index]
            return Input(np.corrcoef(variable, rowvar=False), penalty=float(penalty))
        case ["demo", n, p]:
            return Input(demo_cohort(max(int(n) // shrink, 100), max(int(p) // shrink, 200), SEED))
    raise ValueError(f"No input is called {name!r}.")
