"""How well subtypes are found past batches: `python -m benchmarks.batches [KIND ...]`.

`real` cohorts have a batch column. `merged` are studies of one disease, on their shared genes.
`planted` have a shift and a scale for each gene in three batches, whose mixes are `even` or
`skewed`. In `nested`, each class has batches of its own, and nothing should be removed.
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.cohorts import expression_path, sample_table
from benchmarks.runner import Row, markdown, run_resumably
from heterogene import analyze
from heterogene.preparation import prepare
from heterogene.reading import load_expression

_MOST_SAMPLES = 150
TASKS = {
    "real": [
        "tissues_gtex_tcga_batch",
        "stemcells_batch",
        "bladderbatch",
        "pathways_batchqc_batch",
        "breast_nki",
        "breast_vdx",
        "breast_tcga_jive",
        "luad_tcga",
        "gbm_tcga",
        "leukemia",
    ],
    "merged": [
        "gbm_tcga gbm_joo gbm_ducray",
        "breast_expo breast_vdx breast_nki",
        "breast_tcga_counts breast_oslo2",
    ],
    "planted": [
        f"{cohort} {mix}"
        for cohort in ("medulloblastoma_kool", "tcga_counts_4types", "leukemia", "su_multitissue")
        for mix in ("even", "skewed")
    ],
    "nested": [
        f"{cohort} {plates}"
        for cohort in ("tcga_counts_4types", "srbct", "lymphoma", "tissues_dslabs", "leukemia")
        for plates in (1, 3)
    ],
}


@cache
def _cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    values = prepare(load_expression(expression_path(name)).values).values
    return values, sample_table(name).loc[values.index]


def _task(kind: str, task: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The values, the batches and the true classes."""
    if kind == "merged":
        studies = [_cohort(name) for name in task.split()]
        values = pd.concat([each[:_MOST_SAMPLES] for each, _ in studies], join="inner")
        labels = [table["label"][:_MOST_SAMPLES] for _, table in studies]
        batches = np.repeat(task.split(), list(map(len, labels)))
        return values.set_axis([f"s{at}" for at in range(len(values))]), batches, np.hstack(labels)
    name, _, design = task.partition(" ")
    values, table = _cohort(name)
    classes, rng = pd.factorize(table["label"])[0], np.random.default_rng(0)
    if kind == "real":
        return values, table["batch" if "batch" in table else "cohort"].to_numpy(), classes
    if kind == "nested":
        return values, classes * int(design) + rng.integers(int(design), size=len(classes)), classes
    mixes = rng.dirichlet(np.full(3, 10 if design == "even" else 0.7), classes.max() + 1)
    batches = np.array([rng.choice(3, p=mixes[own]) for own in classes])
    scales = np.exp(rng.normal(0, 0.3, (3, 1)) + rng.normal(0, 0.25, (3, values.shape[1])))
    shifts = rng.normal(0, 1.5 * values.std().median(), scales.shape)
    centred = values - values.mean()
    return values.mean() + centred * scales[batches] + shifts[batches], batches, classes


def measure(kind: str, task: str) -> Row:
    values, batches, classes = _task(kind, task)
    clinical = pd.DataFrame({"batch": batches}, values.index)
    options = {"network_method": None, "transform": "none", "jobs": 1}
    result = analyze(values, clinical, **options)
    removals = len(result.model.preparation.adjustments)
    raw = analyze(values, clinical, no_adjust=True, **options) if removals else result
    return {
        "removals": removals,
        "raw": adjusted_rand_score(classes, raw.samples["cluster"]),
        **{
            level: adjusted_rand_score(classes, result.samples[level])
            for level in ("cluster", "group")
        },
    }


if __name__ == "__main__":
    jobs = [{"kind": kind, "task": task} for kind in sys.argv[1:] or TASKS for task in TASKS[kind]]
    print(markdown(run_resumably("batches", measure, jobs), digits=2))
