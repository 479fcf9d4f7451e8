"""The result of an analysis: its findings, its model, and its folder."""

import logging
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from heterogene import report, store
from heterogene.analysis.inputs import read_new_samples
from heterogene.assignment import Model
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.settings import InputSettings
from heterogene.store.folder import write_folder
from heterogene.store.spreadsheet import to_tsv
from heterogene.subtypes import SubtypeTree

logger = logging.getLogger(__name__)

KIND = "result"
# The other tables only feed the report.
_EXPORTED = (
    "samples",
    "genes",
    "tree",
    "gradients",
    "evidence",
    "partitions",
    "edges",
    "group_edges",
    "clinical",
    "hazard_ratios",
    "markers",
    "enrichment",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Findings):
    """The tables of `Findings`, and the model that assigns new samples."""

    model: Model

    def __repr__(self) -> str:
        counts = ("n_samples", "n_genes", "n_clusters", "n_groups", "n_subgroups")
        known = (f"{name}={n}" for name, n in self.summary.items() if name in counts and n)
        return f"Result({', '.join(known)})"

    def predict(self, expression: Any, clinical: Any = None, **options: Any) -> pd.DataFrame:
        """Assign new samples, given on the training cohort's scale. Has the columns of `samples`.

        `expression` is anything that `analyze` takes, and `options` are its reading options.
        `clinical` has the columns that the training cohort was adjusted for, if any.
        """
        return predict(self.model, expression, InputSettings.of(options), clinical).table()

    def report(self) -> str:
        """The report, as one page of HTML."""
        return report.render_report(self)

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the result folder, whole or not at all. `force` replaces an earlier result."""
        tables = {f"{name}.tsv": getattr(self, name) for name in _EXPORTED}
        files = {name: to_tsv(table) for name, table in tables.items() if table is not None}
        if self.edges is not None:
            for name, text in report.graphml_files(self).items():
                files[f"networks/{name}"] = text.encode()
        files["report.html"] = self.report().encode()
        files |= store.result_files(self, self.model)
        summary = {**self.summary, "format_version": store.FORMAT_VERSION}
        write_folder(Path(folder), KIND, summary, files, force)

    def annotate(self, adata: Any, prefix: str = "heterogene_") -> None:
        """Write `samples` into an AnnData's `obs` and `genes` into its `var`, matched by name.

        Labels become categories. Samples and genes that were left out get missing values.
        """
        samples, genes = self.samples.set_index("sample"), self.genes.set_index("gene")
        if not samples.index.isin(adata.obs_names).any():
            raise InputError("None of the result's samples is among the AnnData's obs_names.")
        for name, column in samples.items():
            values = column.reindex(adata.obs_names)
            if not pd.api.types.is_float_dtype(column):
                names = column.astype(str)
                levels = names[column.sort_values().index].unique().astype(object)
                values = pd.Categorical(names.reindex(adata.obs_names), levels)
            adata.obs[f"{prefix}{name}"] = values
        for name, column in genes.items():
            absent = False if pd.api.types.is_bool_dtype(column) else float("nan")
            values = column.reindex(adata.var_names, fill_value=absent)
            adata.var[f"{prefix}{name}"] = values.to_numpy()


def load(folder: str | os.PathLike[str]) -> Result:
    """A result that `Result.save` or a command wrote, with this release or an earlier one."""
    findings, model = store.load_result(Path(folder))
    return Result(**{f.name: getattr(findings, f.name) for f in fields(findings)}, model=model)


def predict(
    model: Model, source: Any, settings: InputSettings, clinical: Any = None
) -> SubtypeTree:
    """Read new samples, and assign them."""
    if settings.transform not in ("auto", model.preparation.transform):
        raise InputError(
            f"New samples must be on the training cohort's scale, which had --transform "
            f"{model.preparation.transform}, not {settings.transform}."
        )
    columns = [step.column for step in model.preparation.adjustments]
    cohort, warnings = read_new_samples(source, clinical, columns, settings)
    for warning in warnings:
        logger.warning(warning)
    return model.assign(cohort)
