"""Find disease subtypes, their genes and their gene networks in omics data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heterogene import datasets, metrics, plots, simulate
    from heterogene.analysis import Result, analyze, load
    from heterogene.clustering import BiRClust, MixedClust, PRclust, SparseKMeans, SubtypeFinder
    from heterogene.errors import InputError
    from heterogene.networks import HierarchicalGGM, graphical_lasso
    from heterogene.reading import read_clinical, read_expression

__all__ = [
    "BiRClust",
    "HierarchicalGGM",
    "InputError",
    "MixedClust",
    "PRclust",
    "Result",
    "SparseKMeans",
    "SubtypeFinder",
    "analyze",
    "datasets",
    "graphical_lasso",
    "load",
    "metrics",
    "plots",
    "read_clinical",
    "read_expression",
    "simulate",
]

_MODULES = {"datasets", "metrics", "plots", "simulate"}
_HOMES = {
    "analysis": ("Result", "analyze", "load"),
    "clustering": ("BiRClust", "MixedClust", "PRclust", "SparseKMeans", "SubtypeFinder"),
    "errors": ("InputError",),
    "networks": ("HierarchicalGGM", "graphical_lasso"),
    "reading": ("read_clinical", "read_expression"),
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `heterogene --help` imports no numerics.
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
