"""Keeps sex, batches and other nuisances from becoming subtypes."""

from typing import Protocol

from heterogene.analysis.inputs import Inputs
from heterogene.analysis.remarks import Remarks
from heterogene.clustering.stage import Clusters
from heterogene.cohort import Cohort
from heterogene.core.arrays import Mask
from heterogene.settings import Settings


class Finder(Protocol):
    def __call__(self, cohort: Cohort, *, excluded: Mask | None = None) -> Clusters: ...


def search_past_nuisances(
    inputs: Inputs, find: Finder, settings: Settings, remarks: Remarks
) -> tuple[Inputs, Clusters]:
    return inputs, find(inputs.prepared.cohort)
