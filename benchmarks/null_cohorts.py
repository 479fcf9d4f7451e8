"""Simulated cohorts for judging the number of subtypes: none, a gradient, many, a rare one."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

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


GRADIENT_KINDS = (
    "purity",
    "floored factor",
    "floored genes",
    "stages",
    "waves",
    "skew",
    "dropouts",
    "missing when low",
)


def gradient_cohort(kind: str, n_samples: int, seed: int) -> Floats:
    """One continuum, on a log scale, under up to 40 further factors."""
    rng = np.random.default_rng([seed, n_samples, GRADIENT_KINDS.index(kind)])
    n_genes = rng.choice([500, 2000])
    factors = rng.normal(size=(n_samples, rng.choice([0, 5, 40])))
    loadings = rng.normal(0, 0.4, (factors.shape[1], n_genes))
    rest = factors @ (loadings * (rng.random(loadings.shape) < 0.1))
    rest += rng.normal(0, rng.uniform(0.3, 1), rest.shape)
    levels = rng.normal(6, 2, n_genes)
    slopes = rng.normal(0, rng.uniform(1, 2.5), n_genes) * (rng.random(n_genes) < 0.3)
    uniform, normal = rng.random((n_samples, 1)), rng.normal(size=(n_samples, 1))
    match kind:
        case "purity":
            purity = 0.2 + 0.8 * uniform
            mixed = (purity + (1 - purity) * np.exp2(2 * slopes)) * np.exp2(levels + rest)
            return np.log2(rng.poisson(mixed) + 1.0)
        case "floored factor":
            return np.maximum(normal, np.quantile(normal, 0.4)) * slopes + rest
        case "floored genes":
            X = normal * slopes + rest
            return np.maximum(X + levels, np.quantile(X + levels, 0.4, axis=rng.choice([0, None])))
        case "stages":
            return 2 * slopes * expit((uniform - rng.random(n_genes)) * 10) + rest
        case "waves":
            return 2 * slopes * np.exp(-(((uniform - rng.random(n_genes)) / 0.25) ** 2)) + rest
        case "skew":
            return rng.lognormal(0, 0.7, (n_samples, 1)) * slopes + rest
        case "dropouts":
            return (levels + rest) * (rng.random(rest.shape) > 0.05 + 0.5 * uniform)
    X = levels + normal * slopes + rest
    seen = rng.random(X.shape) < expit(2 * (X - 4))
    return np.where(seen, X, (X * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
