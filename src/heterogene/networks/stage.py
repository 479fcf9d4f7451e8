"""From a cohort to its networks: which genes they take, the fit, and its tables."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints
from heterogene.errors import InputError
from heterogene.networks import HierarchicalGGM, supported_panel_size
from heterogene.networks.linalg import partial_correlations
from heterogene.settings import Settings, flag
from heterogene.signature import Signature, strongest_genes
from heterogene.subtypes import GROUP, SUBGROUP, SubtypeTree, nested_names

MIN_NETWORK_GENES = 2
_MOST_GENES_WITHOUT_A_PANEL = 200
_PUBLISHED_ONLY = ("penalty", "init", "subgroup_fusion", "group_fusion")


@dataclass(frozen=True)
class NetworkClassifier:
    """A network model of the columns `genes`, which holds nothing of any one sample."""

    genes: Ints
    estimator: HierarchicalGGM

    @classmethod
    def from_arrays(cls, genes: Ints, **arrays: Any) -> Self:
        present = {name: array for name, array in arrays.items() if array is not None}
        return cls(genes, HierarchicalGGM.from_arrays(present))

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"knots": None, "knot_values": None} | self.estimator.to_arrays()
        return arrays | {"genes": self.genes}

    def predict_proba(self, X: Floats) -> Floats:
        return self.probabilities(X[:, self.genes].astype(float))

    def probabilities(self, panel: Floats) -> Floats:
        """The (n, K) probabilities of the subgroups, from the values of `genes`, NaN aside."""
        return self.estimator.marginal_proba(panel)


@dataclass(frozen=True)
class Panel:
    """The columns of the networks' `genes`, and how they were `chosen`."""

    genes: Ints
    chosen: str


@dataclass(frozen=True)
class Networks:
    """Groups and subgroups, the fitted `estimator`, and its edges, with labels from 1."""

    tree: SubtypeTree
    panel: Panel
    estimator: HierarchicalGGM
    classifier: NetworkClassifier
    edges: pd.DataFrame
    group_edges: pd.DataFrame
    warnings: tuple[str, ...]


def make_network_estimator(settings: Settings) -> HierarchicalGGM | None:
    if settings.network_method is None:
        return None
    if settings.network_method != "published":
        for name in settings.changed(_PUBLISHED_ONLY):
            raise InputError(f"{flag(name)} applies only to the published network method.")
    return HierarchicalGGM(
        settings.max_subgroups,
        method=settings.network_method,
        n_levels=settings.levels,
        nonparanormal=settings.nonparanormal,
        random_state=settings.seed,
        n_jobs=settings.jobs,
        **settings.changed((*_PUBLISHED_ONLY, "mean_penalty", "edge_penalty")),
    )


def choose_panel(cohort: Cohort, given: list[str] | None, signature: Signature) -> Panel:
    n_samples, n_genes = cohort.values.shape
    if given is not None:
        return Panel(cohort.genes.get_indexer(given), "the genes that were given")
    if n_genes <= min(_MOST_GENES_WITHOUT_A_PANEL, n_samples):
        return Panel(np.arange(n_genes), "every gene")
    size = max(supported_panel_size(n_samples), MIN_NETWORK_GENES)
    genes = strongest_genes(signature.statistics, signature.selected, size)
    has_signal = len(signature.statistics.sizes) > 1
    return Panel(genes, "the strongest signal genes" if has_signal else "the most variable genes")


def find_networks(
    cohort: Cohort,
    estimator: HierarchicalGGM,
    panel: Panel,
    start: SubtypeTree,
    known: dict[str, pd.Series],
) -> Networks:
    """`known` has the user's own labels for any of the two levels."""
    values = cohort.table(panel.genes).astype(float)
    estimator.fit(
        values,
        starts=[start.lead.labels],
        groups=known[GROUP].to_numpy() if GROUP in known else None,
        subgroups=known[SUBGROUP].to_numpy() if SUBGROUP in known else None,
    )
    probabilities = estimator.predict_proba(values)
    names = nested_names(estimator.n_levels_)
    tree = SubtypeTree.nested(
        cohort.samples, names, estimator.tree_, estimator.labels_, probabilities
    )
    levels = tuple(
        level.named_after(known[level.name]) if level.name in known else level
        for level in tree.levels
    )
    warnings = [estimator.hierarchy_.warning]
    if len(panel.genes) > (supported := supported_panel_size(len(values))):
        warnings.append(
            f"The networks have {len(panel.genes)} genes, which is many for {len(values)} samples "
            f"(about {supported} are well supported): they will miss weak edges."
        )
    return Networks(
        replace(tree, levels=levels),
        panel,
        estimator,
        NetworkClassifier.from_arrays(**NetworkClassifier(panel.genes, estimator).to_arrays()),
        estimator.edges_.assign(subgroup=estimator.edges_[SUBGROUP] + 1),
        edge_list(GROUP, estimator.group_precisions_, values.columns),
        tuple(filter(None, warnings)),
    )


def edge_list(level: str, precisions: Floats, names: pd.Index) -> pd.DataFrame:
    """The edges of a level's (K, p, p) precision matrices, which are numbered from 1."""
    group, a, b = np.nonzero(np.triu(precisions, 1))
    return pd.DataFrame(
        {
            level: group + 1,
            "gene_a": names[a],
            "gene_b": names[b],
            "partial_correlation": partial_correlations(precisions)[group, a, b],
        }
    )
