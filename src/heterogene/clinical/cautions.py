"""Warnings that belong beside the answer: subtypes that follow something other than disease."""

import pandas as pd

from heterogene.clinical.variables import confounder_kind

# Both are needed: a large cohort makes any small imbalance significant.
_MAX_P, _MIN_EFFECT, _STRONG_EFFECT = 0.01, 0.3, 0.6
_DOUBTS = {
    "batch": "how the samples were processed",
    "site": "where the samples came from",
    "sex": "sex differences",
    "purity": "the share of tumour cells",
    "missing values": "how much of each sample was measured",
    "library size": "sequencing depth",
}


def confounder_warnings(tests: pd.DataFrame) -> list[str]:
    """One warning for each kind of nuisance that a partition follows."""
    suspect = tests[
        tests["partition"].isin(["cluster", "group", "subgroup"])
        & (tests["p_value"] < _MAX_P)
        & (tests["effect_size"] >= _MIN_EFFECT)
    ]
    warnings = []
    for kind, rows in suspect.groupby(suspect["variable"].map(confounder_kind), sort=False):
        lead = rows[rows["partition"] == rows["partition"].iloc[0]]
        worst = lead.loc[lead["effect_size"].idxmax()]
        degree = "closely" if worst["effect_size"] >= _STRONG_EFFECT else "partly"
        column = "" if worst["variable"] == kind else f"column {worst['variable']!r}, "
        others = [f"{name}s" for name in rows["partition"].unique()[1:]]
        also = f" So do the {' and '.join(others)}." if others else ""
        warnings.append(
            f"The {worst['partition']}s {degree} follow {kind} ({column}association "
            f"{worst['effect_size']:.2f} on a scale of 0 to 1, p < {_MAX_P}).{also} "
            f"They may reflect {_DOUBTS[str(kind)]} rather than disease."
        )
    return warnings
