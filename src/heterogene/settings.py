"""The options of an analysis. The command line and `analyze` share their names and meanings.

Nothing numerical is imported here: `heterogene --help` reads these classes.
"""

import math
from dataclasses import dataclass, fields
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, get_args, get_origin

from heterogene.errors import InputError

ClusterMethod: TypeAlias = Literal["auto", "birclust", "mixed", "sparse-kmeans", "prclust"]
NetworkMethod: TypeAlias = Literal["joint", "published"]


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    """How to read the expression file, and which part of it."""

    samples_in: Literal["rows", "columns"] | None = None
    """Where the samples are. By default columns, unless the format or the ids show otherwise."""
    encoding: str | None = None
    """The encoding of text files, such as cp1252. By default it is detected."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. By default it is detected."""
    sheet: str | None = None
    """The sheet of an Excel expression file."""
    clinical_sheet: str | None = None
    """The sheet of an Excel clinical table."""
    anndata_layer: str | None = None
    """The layer of an AnnData to analyse in place of X, or raw."""
    transform: Literal["auto", "none", "log2", "counts"] = "auto"
    """How values are brought to a log scale. counts corrects for depth and composition."""
    samples: Path | None = None
    """A list of the samples to use."""
    keep_normals: bool = False
    """Keep normal tissue beside TCGA or TARGET tumours. By default it is set aside."""
    gene_map: Path | None = None
    """A table of other names for the genes, such as probes and their symbols."""

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        """From a caller's keyword arguments."""
        names = [field.name for field in fields(cls)]
        for name in options.keys() - set(names):
            meant = get_close_matches(_ESTIMATORS_NAMES.get(name, name), names, 1)
            hint = f" Did you mean {meant[0]!r}?" if meant else ""
            raise InputError(f"There is no option {name!r}.{hint}")
        return cls(**options)


@dataclass(frozen=True, kw_only=True)
class NuisanceSettings:
    """What has no say in the search."""

    adjust: tuple[str, ...] = ()
    """A column of the clinical table to remove first: a batch or a number. Repeat it for more."""
    no_adjust: bool = False
    """Keep the raw answer. By default a batch that explains a division is removed."""
    exclude_genes: Path | None = None
    """A list of genes that have no say in the search."""
    keep_sex_genes: bool = False
    """Give XIST and the genes of the Y chromosome a say."""


@dataclass(frozen=True, kw_only=True)
class ClusterSettings:
    """How to find the subtypes."""

    method: ClusterMethod | None = "auto"
    """The clustering method."""
    k: int | None = None
    """The number of clusters. By default it is chosen from the data, and may be 1."""
    max_clusters: int | None = None
    """The largest number of clusters to consider."""
    dissimilarity: Literal["euclidean", "correlation"] | None = None
    """How samples are compared. By default the method chooses."""
    tuning: Literal["likelihood", "gap", "stability"] | None = None
    """How birclust and mixed choose their penalties."""
    fusion: Literal["l1", "truncated", "mcp"] | None = None
    """The function by which birclust fuses centres."""
    coupling: float | None = None
    """λ1 of birclust. With any of its penalties given, none is tuned."""
    fusion_penalty: float | None = None
    """λ2 of birclust and prclust: higher gives fewer clusters."""
    truncation: float | None = None
    """The distance beyond which prclust does not pull centres together."""
    gene_penalty: float | None = None
    """λ3 of birclust: higher gives fewer genes."""
    l1_bound: float | None = None
    """The bound on the gene weights of sparse-kmeans and mixed: lower gives fewer genes."""
    selection_runs: int = 0
    """Repeat the fit this often, and give each gene's selection frequency in genes.tsv."""
    selection_share: float = 1.0
    """The random share of the samples that each of those runs takes."""


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """How to find groups, subgroups and their networks."""

    gene_set: str | None = None
    """The set to take, when --network-genes is a GMT file."""
    max_subgroups: int = 8
    """The largest number of subgroups to consider."""
    levels: int | Literal["auto"] = 2
    """The most levels that the hierarchy may have, or auto. Two are groups and subgroups."""
    nonparanormal: bool = False
    """Transform skewed genes to normality within the subgroups."""
    groups: str | None = None
    """A column of the clinical table with groups that you already know."""
    subgroups: str | None = None
    """A column of the clinical table with subgroups that you already know."""
    penalty: Literal["mcp", "scad", "lasso"] = "mcp"
    """The penalty function of the published method."""
    init: Literal["ward", "kmeans"] = "ward"
    """The start of the published method."""
    mean_penalty: float | None = None
    """Sparsity of the means (λ1). By default each penalty is chosen from the data."""
    edge_penalty: float | None = None
    """Sparsity of the networks (λ2)."""
    subgroup_fusion: float | None = None
    """Fusion of subgroups (λ3) in the published method."""
    group_fusion: float | None = None
    """Fusion of groups (λ4) in the published method."""


@dataclass(frozen=True, kw_only=True)
class ClinicalSettings:
    """What to compare the subtypes with."""

    time: tuple[str, ...] = ()
    """The column of follow-up times; the usual names are found. Repeat it if there are two."""
    event: str | None = None
    """The column that says whether follow-up ended in the event."""
    event_value: tuple[str, ...] = ()
    """A value of that column that means an event. Repeat it for more."""
    covariate: tuple[str, ...] = ()
    """A column that the Cox model adjusts for. Repeat it for more."""
    survival: bool = True
    """Compare survival. Without it, its columns are tested like any other."""
    gene_sets: Path | None = None
    """A GMT file of gene sets, to test the marker genes for enrichment."""


@dataclass(frozen=True, kw_only=True)
class WorkSettings:
    """Where the work runs. Only the seed can change the answer."""

    seed: int = 0
    """The seed of all randomness."""
    jobs: int = -1
    """The number of cores to use; -1 is all of them."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to spread the work over its workers."""


@dataclass(frozen=True, kw_only=True)
class Settings(
    WorkSettings,
    ClinicalSettings,
    NetworkSettings,
    ClusterSettings,
    NuisanceSettings,
    InputSettings,
):
    """Every option, checked. A method of None leaves its stage out."""

    network_method: NetworkMethod | None = "joint"

    def __post_init__(self) -> None:
        for field in fields(self):
            _check_choice(field.name, getattr(self, field.name), field.type)
        for name, lowest in _LOWEST_COUNTS.items():
            value = getattr(self, name)
            if value not in (None, "auto") and not (
                isinstance(value, Integral) and lowest <= int(value) <= _LARGEST_COUNT
            ):
                raise _refusal(name, value, f"a whole number from {lowest} to {_LARGEST_COUNT}")
        for name in _PENALTIES:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise _refusal(name, value, "a number, 0 or more")
        if not 0 < self.selection_share <= 1:
            raise _refusal("selection_share", self.selection_share, "above 0 and at most 1")
        if not isinstance(self.adjust, str | list | tuple | None):
            wanted = "a column's name, or a list of them (no_adjust=True keeps the raw answer)"
            raise _refusal("adjust", self.adjust, wanted)
        if self.adjust and self.no_adjust:
            raise InputError("--adjust and --no-adjust contradict each other. Give one of them.")
        if self.jobs == 0:
            raise _refusal("jobs", 0, "a number of cores, or -1 for all")
        if self.method is None and self.network_method is None:
            raise InputError("With neither a method nor a network method there is nothing to do.")

    def changed(self, names: tuple[str, ...]) -> dict[str, Any]:
        """Those of `names` that are not at their default, with their values."""
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value != getattr(Settings, name)}


_ESTIMATORS_NAMES = {"n_clusters": "k", "n_jobs": "jobs", "random_state": "seed"}
_LARGEST_COUNT = 2**32 - 1
_LOWEST_COUNTS = {
    "k": 1,
    "max_clusters": 1,
    "selection_runs": 0,
    "max_subgroups": 1,
    "levels": 2,
    "seed": 0,
    "jobs": -1,
}
_PENALTIES = (
    "coupling",
    "fusion_penalty",
    "gene_penalty",
    "truncation",
    "l1_bound",
    "mean_penalty",
    "edge_penalty",
    "subgroup_fusion",
    "group_fusion",
)


def flag(name: str) -> str:
    """An option as it is spelled on the command line."""
    return "--" + name.replace("_", "-")


def _refusal(name: str, value: Any, wanted: str) -> InputError:
    return InputError(f"{flag(name)} must be {wanted}, not {value!r}.")


def _check_choice(name: str, value: Any, annotation: Any) -> None:
    options = [annotation] if get_origin(annotation) is Literal else get_args(annotation)
    literals = [option for option in options if get_origin(option) is Literal]
    others = tuple(option for option in options if isinstance(option, type))
    choices = [choice for literal in literals for choice in get_args(literal)]
    if choices and value not in choices and not isinstance(value, others):
        raise _refusal(name, value, "one of " + ", ".join(choices))
