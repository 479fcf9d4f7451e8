"""A test of one variable against one partition."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from heterogene.clinical.variables import NUMERIC, Variable
from heterogene.core.arrays import Floats, Ints

_BATCH, _MAX_DRAWS, _ENOUGH_HITS = 1000, 20_000, 100
_MAX_CELLS = 2_000_000  # over all draws, so that a table with hundreds of categories stays quick


@dataclass(frozen=True)
class Association:
    test: str
    statistic: float
    p_value: float
    n: int
    effect_size: float
    """From 0 to 1, less what chance gives: Cramér's V, or the correlation ratio η of the ranks."""


def _kruskal_wallis(values: Floats, labels: Ints) -> Association:
    levels = np.unique(labels)
    outcome = stats.kruskal(*(values[labels == level] for level in levels))
    explained = (outcome.statistic - len(levels) + 1) / max(len(values) - len(levels), 1)
    effect = float(np.sqrt(np.clip(explained, 0, 1)))
    return Association("Kruskal-Wallis", outcome.statistic, outcome.pvalue, len(values), effect)


def _cramers_v(statistic: float, table: Ints) -> float:
    """With Bergsma's correction, since sparse tables have a large V by chance."""
    n, free = table.sum(), np.array(table.shape) - 1
    excess = max(statistic / n - free.prod() / (n - 1), 0)
    return float(np.sqrt(min(excess / max((free - free**2 / (n - 1)).min(), 1e-12), 1)))


def _permutation_p(statistic: float, table: Ints, expected: Floats, seed: int) -> float:
    """Among random tables with the same margins; stops early once the p-value is clearly large."""
    tables = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=seed)
    hits = draws = 0
    while hits < _ENOUGH_HITS and draws < min(_MAX_DRAWS, _MAX_CELLS / table.size):
        null = ((tables.rvs(_BATCH) - expected) ** 2 / expected).sum(axis=(1, 2))
        hits, draws = hits + int((null >= statistic * (1 - 1e-9)).sum()), draws + _BATCH
    return (hits + 1) / (draws + 1)


def _contingency(categories: Ints, labels: Ints, seed: int) -> Association:
    table = stats.contingency.crosstab(labels, categories).count
    statistic, p_value, _, expected = stats.chi2_contingency(table, correction=False)
    if expected.min() >= 1 and (expected >= 5).mean() >= 0.8:  # Cochran's rule
        test = "chi-squared"
    elif table.shape == (2, 2):
        test, p_value = "Fisher's exact", stats.fisher_exact(table).pvalue
    else:
        test, p_value = "permutation chi-squared", _permutation_p(statistic, table, expected, seed)
    return Association(test, statistic, p_value, len(labels), _cramers_v(statistic, table))


def associate(variable: Variable, partition: pd.Series, seed: int) -> Association | None:
    """None when the variable or the partition is constant among the samples that have both."""
    values = variable.values[partition.index].dropna()
    labels = partition[values.index].to_numpy()
    if values.nunique() < 2 or len(np.unique(labels)) < 2:
        return None
    if variable.kind == NUMERIC:
        return _kruskal_wallis(values.to_numpy(float), labels)
    return _contingency(pd.factorize(values, sort=True)[0], labels, seed)
