"""Stores small results in the current format, which every later release must load.

Run `python tests/analysis/store_results.py` when FORMAT_VERSION goes up. Never run it again
for a version that has been released.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from heterogene import analyze
from heterogene.simulate.demo import demo_cohort
from heterogene.store import FORMAT_VERSION
from heterogene.store.spreadsheet import to_tsv


def as_counts(values):
    depth = np.linspace(0.5, 2, len(values))[:, None]
    return (np.exp2(values) * depth).round()


# Between them, they hold every kind of step, classifier and network model.
RESULTS = {
    "default": (lambda values: values, {}),
    "birclust-nonparanormal": (
        lambda values: values,
        {"method": "birclust", "nonparanormal": True},
    ),
    "counts": (as_counts, {"network_method": None, "dissimilarity": "correlation"}),
    "logged-counts-networks": (lambda values: np.log2(as_counts(values - 2) + 1), {"method": None}),
}
KEPT = ["model.json", "model.npz", "findings.json", "findings.npz", "samples.tsv"]


def store(folder):
    cohort = demo_cohort(n_samples=90, n_genes=200)
    expression = cohort.expression.iloc[:, ::4]
    for name, (rescale, options) in RESULTS.items():
        values = rescale(expression)
        training, new = values[:80], values[80:].copy()
        new.iloc[0] += 5
        new.iloc[1, ::7] = None
        result = analyze(training, cohort.clinical, training.columns[:6], **options)
        (folder / name).mkdir()
        with tempfile.TemporaryDirectory() as whole:
            result.save(whole)
            for file in KEPT:
                shutil.copy(Path(whole, file), folder / name)
        (folder / name / "new_samples.tsv").write_bytes(to_tsv(new.T.round(3).reset_index()))
        predicted = result.predict(folder / name / "new_samples.tsv")
        (folder / name / "predicted.tsv").write_bytes(to_tsv(predicted))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store(Path(scratch))
        stored = Path(__file__).parent / "stored" / f"format-{FORMAT_VERSION}"
        shutil.copytree(scratch, stored, dirs_exist_ok=True)
