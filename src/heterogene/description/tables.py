"""The tables that describe the subtypes of a cohort."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from heterogene.clinical import ClinicalComparison, ClinicalOptions, compare_clinical
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats
from heterogene.description.gradients import find_gradients
from heterogene.description.markers import enrichment, marker_genes
from heterogene.numerics.components import principal_scores
from heterogene.signature import Signature
from heterogene.subtypes import SubtypeTree

_HEAT_MAP_GENES = 100
_MAP_COMPONENTS = 4


@dataclass(frozen=True)
class Description:
    """The tables that `Findings` has under the same names, and the clinical comparison."""

    genes: pd.DataFrame
    markers: pd.DataFrame
    gradients: pd.DataFrame | None
    enrichment: pd.DataFrame | None
    embedding: pd.DataFrame
    expression: pd.DataFrame
    comparison: ClinicalComparison


def describe(
    cohort: Cohort,
    tree: SubtypeTree,
    *,
    signature: Signature | None = None,
    coordinates: Floats | None = None,
    gene_sets: Mapping[str, Collection[str]] | None = None,
    options: ClinicalOptions | None = None,
    seed: int = 0,
) -> Description:
    """Describe the subtypes of a prepared cohort.

    A search may bring its own `signature`, and its own `coordinates` for the map of the samples.
    """
    signature = signature or Signature.of(cohort.values, tree.lead.labels)
    if coordinates is None:
        coordinates = principal_scores(cohort.values[:, signature.strongest], _MAP_COMPONENTS)
    genes = {"gene": cohort.genes, "selected": signature.selected, "score": signature.scores}
    markers = marker_genes(signature.statistics, cohort.genes)
    strongest = cohort.table(signature.strongest[:_HEAT_MAP_GENES]).astype(float)
    genes |= _numbered("effect", signature.statistics.effects)
    gradients = find_gradients(cohort, tree)
    return Description(
        genes=pd.DataFrame(genes | (gradients.correlations if gradients else {})),
        markers=markers,
        gradients=gradients.places if gradients else None,
        enrichment=enrichment(markers, gene_sets, cohort.genes) if gene_sets else None,
        embedding=pd.DataFrame({"sample": cohort.samples} | _numbered("component", coordinates.T)),
        expression=strongest.rename_axis(index="sample", columns=None),
        comparison=compare_clinical(
            tree,
            cohort.annotations,
            options,
            library_size=cohort.library_sizes,
            missing_share=cohort.missing_shares,
            random_state=seed,
        ),
    )


def _numbered(name: str, columns: Floats) -> dict[str, Floats]:
    return {f"{name}_{number}": column for number, column in enumerate(columns, 1)}
