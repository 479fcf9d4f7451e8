"""Samples that are not a patient of their own: normal tissue, and a patient's further samples."""

import re

import pandas as pd

from heterogene.reading.clinical.values import as_text, words
from heterogene.reading.names.samples import names_patients, patient_of, tissue_of

_NORMAL = r"(?i)((solid tissue|blood derived|adjacent|matched) )?normal( tissue)?"


def is_normal(table: pd.DataFrame) -> pd.Series:
    """Normal tissue, by its barcode or else by a column for the type of sample."""
    tissue = pd.Series([tissue_of(str(name)) for name in table.index], table.index, object)
    normal = tissue == "normal"
    for name in table.columns:
        if re.fullmatch("(sample|tissue) type|tissue", words(name)):
            normal |= tissue.isna() & as_text(table[name]).fillna("").str.fullmatch(_NORMAL)
    return normal


def _shared_patients(table: pd.DataFrame) -> pd.Series:
    """The patient of each sample that has one, by barcode or by column, if any has several."""
    barcodes = pd.Series([patient_of(str(name)) for name in table.index], table.index, object)
    # Two values are a flag (case or control), not ids.
    columns = [as_text(table[name]) for name in table.columns if names_patients(name)]
    candidates = [barcodes, *(column for column in columns if column.nunique() > 2)]
    shared = (each.dropna() for each in candidates if each.nunique() < each.count())
    return next(shared, barcodes[:0])


def one_for_each_patient(table: pd.DataFrame) -> pd.DataFrame:
    """Keeps the sample whose id sorts first, which among barcodes is the primary tumour."""
    patients = _shared_patients(table).sort_index(key=lambda ids: ids.astype(str))
    return table.drop(index=patients.index[patients.duplicated()])


def repeated_patients(table: pd.DataFrame) -> list[str]:
    """A warning if samples share a patient."""
    patients = _shared_patients(table)
    warning = (
        f"{len(patients)} samples come from {patients.nunique()} patients. Survival counts each "
        "patient once, by the sample whose id sorts first. The other clinical tests count samples, "
        "so their p-values may be too small; --samples keeps one sample for each."
    )
    return [warning] if len(patients) else []
