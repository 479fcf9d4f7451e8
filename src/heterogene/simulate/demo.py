"""A simulated study for trying everything out: subtypes, a pathway, gene sets and survival."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, Ints

# Four subtypes, in two groups.
_SHARES = np.array([0.32, 0.27, 0.23, 0.18])
_GROUP_OF = np.array([0, 0, 1, 1])
_MEDIAN_SURVIVAL_MONTHS = np.array([90.0, 55.0, 35.0, 15.0])
_MEAN_AGE = np.array([58.0, 59.0, 66.0, 67.0])
_FOLLOW_UP_MONTHS = (12, 120)
_PATHWAY_SIZE = 24
_MARKERS_PER_SET = 25
_BACKGROUND_FACTORS = 3


@dataclass(frozen=True)
class DemoCohort:
    """Log expression (samples by genes), what a clinic would know, and the planted truth."""

    expression: pd.DataFrame
    clinical: pd.DataFrame
    truth: pd.DataFrame
    pathway: list[str]
    gene_sets: dict[str, list[str]]


def demo_cohort(n_samples: int = 320, n_genes: int = 1000, random_state: int = 0) -> DemoCohort:
    """Four subtypes in two groups, each with its markers and its own edges in one pathway.

    Survival and age depend on the subtype; sex, stage and batch do not.
    """
    carriers = {f"subtype_{k + 1}_markers": np.array([k]) for k in range(len(_SHARES))}
    carriers |= {f"group_{g + 1}_markers": np.flatnonzero(g == _GROUP_OF) for g in (0, 1)}
    planted = _PATHWAY_SIZE + len(carriers) * _MARKERS_PER_SET
    if n_genes < planted:
        raise ValueError(f"The demo cohort needs at least {planted} genes.")

    rng = np.random.default_rng(random_state)
    subtypes = rng.permutation(np.searchsorted(_SHARES.cumsum(), np.arange(n_samples) / n_samples))
    genes = pd.Index([f"GENE{j + 1}" for j in range(n_genes)], name="gene")
    samples = pd.Index([f"P{i + 1:03d}" for i in range(n_samples)], name="sample")

    factors = rng.normal(size=(n_samples, _BACKGROUND_FACTORS))
    values = factors @ rng.normal(scale=0.15, size=(_BACKGROUND_FACTORS, n_genes))
    values += rng.normal(size=values.shape) * rng.uniform(0.4, 0.9, n_genes)
    values[:, :_PATHWAY_SIZE] = _pathway_values(subtypes, rng)
    gene_sets = {"pathway": list(genes[:_PATHWAY_SIZE])}
    marker_sets = np.arange(_PATHWAY_SIZE, planted).reshape(len(carriers), -1)
    for (name, carrying), markers in zip(carriers.items(), marker_sets, strict=True):
        raised = np.isin(subtypes, carrying)
        values[:, markers] += np.outer(raised, rng.uniform(0.8, 2.0, len(markers)))
        gene_sets[name] = list(genes[markers])
    values += rng.uniform(5, 11, n_genes)

    return DemoCohort(
        expression=pd.DataFrame(values.round(3), samples, genes),
        clinical=_clinical_table(subtypes, rng).set_index(samples),
        truth=pd.DataFrame({"subtype": subtypes + 1, "group": _GROUP_OF[subtypes] + 1}, samples),
        pathway=gene_sets["pathway"],
        gene_sets=gene_sets,
    )


def _pathway_values(subtypes: Ints, rng: np.random.Generator) -> Floats:
    """Genes with a ring of edges that all subtypes share, and chords by group and by subtype."""
    size = _PATHWAY_SIZE
    group_means = rng.choice([-1.0, 1.0], size) * np.array([[1.0], [-1.0]])
    values = np.empty((len(subtypes), size))
    for subtype, group in enumerate(_GROUP_OF):
        edges = [(j, (j + 1) % size, 0.25) for j in range(size)]
        edges += [(j, j + size // 2, 0.45) for j in range(group, size // 2, 4)]
        edges += [(2 + 4 * subtype, 7 + 4 * subtype, -0.45)]
        precision = np.eye(size)
        for a, b, partial_correlation in edges:
            precision[a, b] = precision[b, a] = -partial_correlation
        means = group_means[group] + rng.choice([-0.8, 0.8], size)
        members = subtypes == subtype
        values[members] = rng.multivariate_normal(
            means, 0.4 * np.linalg.inv(precision), members.sum(), method="cholesky"
        )
    return values


def _clinical_table(subtypes: Ints, rng: np.random.Generator) -> pd.DataFrame:
    n_samples = len(subtypes)
    death = rng.exponential(_MEDIAN_SURVIVAL_MONTHS[subtypes] / np.log(2))
    last_visit = rng.uniform(*_FOLLOW_UP_MONTHS, n_samples)
    return pd.DataFrame(
        {
            "time": np.minimum(death, last_visit).round(1) + 0.1,
            "event": (death <= last_visit).astype(int),
            "age": rng.normal(_MEAN_AGE[subtypes], 9).round().astype(int),
            "sex": rng.choice(["female", "male"], n_samples),
            "stage": rng.choice(["I", "II", "III"], n_samples),
            "batch": rng.choice(["A", "B", "C"], n_samples),
        }
    ).round(1)
