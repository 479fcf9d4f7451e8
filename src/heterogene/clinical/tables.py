"""The columns of the clinical tables, which are the same when a table is empty."""

import pandas as pd

Columns = dict[str, type]

TESTS: Columns = {
    "partition": str,
    "variable": str,
    "test": str,
    "statistic": float,
    "p_value": float,
    "q_value": float,
    "n": int,
    "effect_size": float,
}
CURVES: Columns = {
    "endpoint": str,
    "unit": str,
    "partition": str,
    "level": int,
    "time": float,
    "at_risk": int,
    "events": int,
    "censored": int,
    "survival": float,
    "lower": float,
    "upper": float,
}
HAZARD_RATIOS: Columns = {
    "endpoint": str,
    "partition": str,
    "adjusted_for": str,  # empty for the unadjusted model
    "level": int,  # 0 for a covariate's term
    "term": str,  # empty for a level
    "n": int,
    "events": int,
    "hazard_ratio": float,
    "lower": float,
    "upper": float,
    "p_value": float,
    "status": str,  # "reference", "estimated" or "not estimable"
}
VARIABLES: Columns = {"variable": str, "kind": str, "missing": int}
MARKERS: Columns = {
    "cluster": int,
    "gene": str,
    "direction": str,
    "effect_size": float,
    "difference": float,
}
ENRICHMENT: Columns = {
    "cluster": int,
    "direction": str,
    "gene_set": str,
    "set_size": int,
    "overlap": int,
    "fold_enrichment": float,
    "p_value": float,
    "q_value": float,
    "genes": str,
}


def stacked(columns: Columns, parts: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [part for part in parts if len(part)] or [pd.DataFrame(columns=list(columns))]
    return pd.concat(filled, ignore_index=True)[list(columns)].astype(columns)
