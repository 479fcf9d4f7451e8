"""Stores small results in the current format, which every later release must load.

Run `python tests/analysis/store_results.py` when FORMAT_VERSION goes up. Never run it again
for a version that has been released.
"""

import shutil
import tempfile
from pathlib import Path

from heterogene import analyze
from heterogene.analysis.archive import FORMAT_VERSION
from heterogene.analysis.spreadsheet import to_tsv
from heterogene.simulate.demo import demo_cohort

# Between them, they hold every kind of classifier and network model.
RESULTS = {"default": {}, "birclust-nonparanormal": {"method": "birclust", "nonparanormal": True}}
KEPT = ["model.json", "model.npz", "findings.json", "findings.npz", "samples.tsv"]


def store(folder):
    cohort = demo_cohort(n_samples=90, n_genes=200)
    expression = cohort.expression.iloc[:, ::4]
    training, new = expression[:80], expression[80:].copy()
    new.iloc[0] += 5
    new.iloc[1, ::7] = None
    (folder / "new_samples.tsv").write_bytes(to_tsv(new.T.round(3).reset_index()))
    for name, options in RESULTS.items():
        result = analyze(training, cohort.clinical, training.columns[:6], **options)
        (folder / name).mkdir()
        with tempfile.TemporaryDirectory() as whole:
            result.save(whole)
            for file in KEPT:
                shutil.copy(Path(whole, file), folder / name)
        predicted = result.predict(folder / "new_samples.tsv")
        (folder / name / "predicted.tsv").write_bytes(to_tsv(predicted))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store(Path(scratch))
        stored = Path(__file__).parent / "stored" / f"format-{FORMAT_VERSION}"
        shutil.copytree(scratch, stored, dirs_exist_ok=True)
