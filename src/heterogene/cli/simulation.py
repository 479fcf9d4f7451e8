"""The work of `simulate`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heterogene import simulate
from heterogene.cli.display import say
from heterogene.core.arrays import Floats
from heterogene.errors import InputError
from heterogene.networks.stage import edge_list
from heterogene.settings import Settings, flag
from heterogene.simulate.demo import demo_cohort
from heterogene.store.folder import write_folder
from heterogene.store.spreadsheet import to_tsv

_NEW_SAMPLES = 20


def simulate_into(
    design: str, seed: int, options: dict[str, Any], *, out: Path, force: bool, quiet: bool
) -> None:
    Settings(seed=seed)
    designs = ["demo", *simulate.CLUSTER_CASES, *simulate.NETWORK_DESIGNS]
    if design not in designs:
        raise InputError(f"There is no design {design!r}. Choose from: {', '.join(designs)}.")
    if design in simulate.NETWORK_DESIGNS:
        files = _network_files(simulate.network_cohort(design, random_state=seed, **options))
    elif options:
        raise InputError(f"{flag(next(iter(options)))} applies only to the designs with networks.")
    elif design == "demo":
        files = _demo_files(seed)
    else:
        files = _cluster_files(simulate.cluster_cohort(design, random_state=seed))
    write_folder(out, "simulation", {"design": design, "seed": seed, **options}, files, force)
    if not quiet:
        say(f"Wrote {', '.join(files)} in {out}")


def _named(X: Floats) -> pd.DataFrame:
    samples = pd.Index([f"sample_{i + 1}" for i in range(X.shape[0])], name="sample")
    return pd.DataFrame(X, samples, [f"gene_{j + 1}" for j in range(X.shape[1])])


def _matrix(values: pd.DataFrame) -> bytes:
    return to_tsv(values.T.round(6).rename_axis("gene").reset_index())


def _cluster_files(cohort: simulate.ClusterCohort) -> dict[str, bytes]:
    values = _named(cohort.X)
    genes = pd.DataFrame({"gene": values.columns, "signal": cohort.signal})
    return {
        "expression.tsv": _matrix(values),
        "truth.tsv": to_tsv(pd.DataFrame({"sample": values.index, "cluster": cohort.labels + 1})),
        "true_genes.tsv": to_tsv(genes),
    }


def _network_files(cohort: simulate.NetworkCohort) -> dict[str, bytes]:
    values = _named(cohort.X)
    truth = {
        "sample": values.index,
        "group": cohort.group_labels + 1,
        "subgroup": cohort.labels + 1,
    }
    levels = {"group": cohort.group_precisions, "subgroup": cohort.subgroup_precisions}
    return {
        "expression.tsv": _matrix(values),
        "truth.tsv": to_tsv(pd.DataFrame(truth)),
    } | {
        f"true_{level}_edges.tsv": to_tsv(edge_list(level, np.asarray(networks), values.columns))
        for level, networks in levels.items()
    }


def _demo_files(seed: int) -> dict[str, bytes]:
    cohort = demo_cohort(random_state=seed)
    sets = ["\t".join([name, "simulated", *genes]) for name, genes in cohort.gene_sets.items()]
    return {
        "expression.tsv": _matrix(cohort.expression[:-_NEW_SAMPLES]),
        "clinical.tsv": to_tsv(cohort.clinical[:-_NEW_SAMPLES].reset_index()),
        "new_samples.tsv": _matrix(cohort.expression[-_NEW_SAMPLES:]),
        "truth.tsv": to_tsv(cohort.truth.reset_index()),
        "pathway.txt": "".join(f"{gene}\n" for gene in cohort.pathway).encode(),
        "sets.gmt": "".join(f"{line}\n" for line in sets).encode(),
    }
