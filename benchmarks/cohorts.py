"""The labelled real cohorts. `HETEROGENE_DATA` names their folder."""

import os
from pathlib import Path

import pandas as pd

DATA = Path(os.environ.get("HETEROGENE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def expression_path(cohort: str) -> Path:
    return DATA / cohort / "expression.tsv.gz"


def sample_table(cohort: str) -> pd.DataFrame:
    """The study's labels and clinical columns, in the order of the expression file."""
    return pd.read_csv(DATA / cohort / "samples.tsv", sep="\t", dtype={"sample": str}).set_index(
        "sample"
    )


def peer_scores() -> pd.DataFrame:
    """The peers' adjusted Rand index on each of the clustering cohorts."""
    return pd.read_csv(DATA / "peer_ari.tsv", sep="\t", index_col=0)
