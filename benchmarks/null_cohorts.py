"""Simulated cohorts for judging the number of subtypes: with none, with many, with a rare one."""

import numpy as np
from scipy.signal import lfilter

from heterogene.core.arrays import Floats, Ints

NULL_KINDS = (
    "independent",
    "equicorrelated",
    "autocorrelated",
    "modules",
    "factors",
    "heavy-tailed noise",
    "heavy-tailed samples",
    "heavy-tailed factors",
    "skewed noise",
    "skewed genes",
    "skewed factors",
)


def null_cohort(kind: str, n_samples: int, seed: int) -> Floats:
    """One population, with 50 to 2,000 genes and, for the last seven kinds, 1 to 8 factors."""
    rng = np.random.default_rng([seed, n_samples, NULL_KINDS.index(kind)])
    n_genes = rng.choice([50, 200, 500, 1000, 2000])
    noise = rng.normal(size=(n_samples, n_genes))
    factors = rng.normal(size=(n_samples, rng.integers(1, 9)))
    loadings = rng.normal(size=(factors.shape[1], n_genes)) * rng.uniform(0.3, 1)
    loadings *= rng.random(loadings.shape) < rng.choice([0.1, 0.3, 1])
    match kind:
        case "independent":
            return noise * rng.lognormal(0, 0.3, n_genes)
        case "equicorrelated":
            return noise + rng.uniform(0.5, 2) * factors[:, :1]
        case "autocorrelated":
            return lfilter([1], [1, -rng.uniform(0.5, 0.95)], noise, axis=1)
        case "modules":
            modules = rng.normal(size=(n_samples, n_genes // 10))
            return noise + rng.uniform(0.7, 2) * modules.repeat(10, axis=1)
        case "heavy-tailed noise":
            noise = rng.standard_t(3, noise.shape)
        case "heavy-tailed factors":
            factors = rng.standard_t(4, factors.shape)
        case "skewed noise":
            noise = rng.lognormal(0, 0.8, noise.shape)
        case "skewed factors":
            factors = rng.gamma(2, 2**-0.5, factors.shape)
    X = factors @ loadings + noise
    if kind == "heavy-tailed samples":
        return X / np.sqrt(rng.chisquare(4, (n_samples, 1)) / 4)
    if kind == "skewed genes":
        return np.exp(rng.uniform(0.4, 1) * X / X.std(axis=0))
    return X


def planted_cohort(sizes: Ints, shift: float, seed: int) -> tuple[Floats, Ints]:
    """Classes whose means differ by `shift` SDs on some genes, under up to three latent factors."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    n_genes = rng.choice([300, 1000, 3000])
    means = np.zeros((len(sizes), n_genes))
    if seed % 2:  # each class has markers of its own
        means[:, : 20 * len(sizes)] = np.eye(len(sizes)).repeat(20, axis=1)
    else:  # all classes differ on one set of genes
        means[:, :60] = rng.normal(size=(len(sizes), 60)) * (20 / 60) ** 0.5
    factors = rng.normal(size=(len(labels), rng.integers(0, 4)))
    nuisance = factors @ rng.normal(0, 0.4, (factors.shape[1], n_genes))
    return shift * means[labels] + nuisance + rng.normal(size=nuisance.shape), labels
