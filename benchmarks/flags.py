"""How often prediction flags a sample as unlike every subtype, on the labelled cohorts.

The studies' classes stand in for the clusters. Usage: python -m benchmarks.flags
"""

import numpy as np
import pandas as pd

from benchmarks.cohorts import expression_path, peer_scores, sample_table
from benchmarks.runner import markdown
from heterogene import read_expression
from heterogene.assignment.profiles import Profiles
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.cohort import Cohort
from heterogene.preparation import prepare
from heterogene.signature import Signature

SPLITS = 3


def share_flagged(X, classes, training):
    labels = np.unique(classes[training], return_inverse=True)[1]
    varying = X[:, np.ptp(X[training], axis=0) > 0]
    known = varying[training]
    profiles = Profiles.fit(
        known, labels, Signature.of(known, labels, signal_genes(known, labels).selected)
    )
    return profiles.nearest(Cohort.of(pd.DataFrame(varying[~training])))[1].mean()


def measure(cohort):
    values = prepare(read_expression(expression_path(cohort))).values
    X, classes = values.to_numpy(), sample_table(cohort).loc[values.index, "label"].to_numpy()
    splits = np.random.default_rng(0).random((SPLITS, len(X))) < 0.7
    return {
        "cohort": cohort,
        "known classes": np.mean([share_flagged(X, classes, split) for split in splits]),
        "unseen class": np.mean([share_flagged(X, classes, classes != c) for c in set(classes)]),
    }


if __name__ == "__main__":
    table = pd.DataFrame(map(measure, peer_scores().index))
    table.loc[len(table)] = ["mean", *table.mean(numeric_only=True)]
    print(markdown(table, digits=2))
