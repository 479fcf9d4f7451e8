"""What is timed, beside which peer, and to what target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """A target is a least `speedup` over the peer, most `seconds`, or most `memory` in matrices."""

    tool: str
    data: str
    peer: str | None = None
    speedup: float | None = None
    seconds: float | None = None
    memory: float | None = None


_SPARSE = {"SubtypeFinder": 50, "BiRClust": 50, "SparseKMeans": 30}
_FEATURES = ("analyze", "predict", "clinical tests", "report")

PARTS = {
    "networks": [
        Case("HierarchicalGGM", "nested 1000 100", "mclust", speedup=2),
        Case("HierarchicalGGM published", "nested 1000 100", "mclust", speedup=0.25),
    ],
    "clusters": [
        Case(tool, data, "sparcl", speedup)
        for data in ("leukemia", "Ib")
        for tool, speedup in _SPARSE.items()
    ],
    "glasso": [
        Case("graphical_lasso", f"correlations {p} {penalty}", "pyhuge", speedup=2)
        for p in (100, 300, 1000)
        for penalty in (0.2, 0.3, 0.4)
    ],
    "wide": [Case("SubtypeFinder", "planted 10000 20000", "KMeans", speedup=1, memory=2.5)],
    "tall": [Case("SubtypeFinder", "planted 100000 2000", "KMeans", speedup=0.5)],
    "large-networks": [Case("HierarchicalGGM", "nested 10000 500", "GaussianMixture", speedup=0.5)],
    "commands": [
        Case("heterogene run", "leukemia", seconds=10),
        Case("heterogene run, first time", "leukemia", seconds=40),
        Case("heterogene predict", "leukemia"),
        Case("heterogene --help", "", seconds=0.3),
    ],
    "features": [
        *(Case(tool, data) for data in ("demo 300 2000", "demo 3000 10000") for tool in _FEATURES),
        Case("BiRClust stability", "Ib"),
        Case("selection_frequency", "Ib"),
    ],
    "growth": [
        *(
            Case("SubtypeFinder", f"planted {n}")
            for n in ("1000 2000", "10000 2000", "10000 20000")
        ),
        *(Case("HierarchicalGGM", f"nested {n}") for n in ("1000 50", "10000 50", "10000 500")),
    ],
}
