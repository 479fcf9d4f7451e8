"""Clustering tasks drawn from the labelled cohorts: subsets of their classes and samples."""

import numpy as np
import pandas as pd

from heterogene.core.arrays import Ints

FEWEST_SAMPLES, MOST_SAMPLES = 30, 250
SMALLEST_CLASS = 4


def draw_task(classes: pd.Series, seed: int) -> Ints:
    """Row numbers of a task with two classes or more. Odd seeds make the classes unequal."""
    rng = np.random.default_rng(seed)
    counts = classes.value_counts().sort_index()
    names = counts.index[counts >= SMALLEST_CLASS].to_numpy()
    while True:
        # The larger of two draws, as most subsets would otherwise have two or three classes.
        n_classes = rng.integers(2, len(names) + 1, size=2).max()
        chosen = rng.choice(names, n_classes, replace=False)
        shares = rng.uniform(0.15 if seed % 2 else 0.6, 1, n_classes)
        sizes = counts[chosen].to_numpy() * shares / shares.max() * rng.uniform(0.6, 1)
        sizes *= min(1, rng.uniform(60, MOST_SAMPLES) / sizes.sum())
        sizes = np.maximum(sizes.round().astype(int), SMALLEST_CLASS)
        if sizes.sum() >= FEWEST_SAMPLES:
            rows = [
                rng.choice(np.flatnonzero(classes == name), size, replace=False)
                for name, size in zip(chosen, sizes, strict=True)
            ]
            return np.sort(np.concatenate(rows))
