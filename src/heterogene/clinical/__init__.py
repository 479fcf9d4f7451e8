"""What the subtypes mean: survival, clinical variables, confounders and marker genes."""

from heterogene.clinical.comparison import ClinicalComparison, check_clinical, compare_clinical
from heterogene.clinical.endpoints import ClinicalOptions

__all__ = [
    "ClinicalComparison",
    "ClinicalOptions",
    "check_clinical",
    "compare_clinical",
]
