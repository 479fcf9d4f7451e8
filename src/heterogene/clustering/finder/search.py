"""One look at a set of samples: whether they are one population, and how they could be divided."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from heterogene.clustering.finder.classifier import SubtypeClassifier
from heterogene.clustering.finder.mixtures import adequate_genes, mixture_resample, trusted_mixture
from heterogene.clustering.finder.significance import subtype_p_value
from heterogene.clustering.finder.votes import COMPONENTS, PANEL_SIZES, cast_ballot, module_weights
from heterogene.clustering.finder.working_set import FEW_GENES, WorkingSet
from heterogene.core.arrays import Floats, Ints
from heterogene.core.parallel import run_attempts, spawn_seeds
from heterogene.numerics.components import principal_axes
from heterogene.numerics.mixtures import DEGREES_OF_FREEDOM, fit_mixture
from heterogene.numerics.recurrence import Resample

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Options:
    dissimilarity: str
    n_resamples: int
    seed: int
    n_jobs: int | None


@dataclass(frozen=True)
class Search:
    """What the samples of a working set show. Every array has a row for each of them.

    `together` is how often two samples share a cluster. `undivided` projects a sample on the
    `coordinates`, in which it is classified. Only a mixture has a `bic` for each K.
    """

    working: WorkingSet
    p_value: float
    together: Floats
    resamples: list[Resample]
    undivided: SubtypeClassifier
    coordinates: Floats
    bic: dict[int, float] | None

    @property
    def method(self) -> Literal["mixture", "consensus"]:
        return "consensus" if self.bic is None else "mixture"

    def classifier(self, coordinates: Floats, labels: Ints) -> SubtypeClassifier:
        """For the `labels` of samples with these `coordinates`."""
        fit = fit_mixture(coordinates, labels, n_steps=1)
        return replace(self.undivided, weights=fit.weights, means=fit.means, scales=fit.scales)


def search(working: WorkingSet, largest: int, options: Options, always: bool) -> Search | None:
    """Up to `largest` clusters. None for one population, unless the search is `always` wanted."""
    Y, seed = working.values, options.seed
    genes = adequate_genes(Y)
    # Inside a cohort many nodes are tested, and each must beat all of its frames.
    p_value = subtype_p_value(Y, genes, 199 if always else 39, seed, options.n_jobs)
    if p_value >= SIGNIFICANCE_LEVEL and not always:
        return None
    seeds, bic = spawn_seeds(seed, options.n_resamples), None
    if mixtures := trusted_mixture(Y, genes, largest, seed):
        genes, loadings, labels, bic = mixtures.genes, mixtures.axes, mixtures.labels, mixtures.bic
        together = (labels[:, None] == labels).astype(float)
        finest = min(largest, labels.max() + 2)
        resamples = run_attempts(
            mixture_resample, seeds, Y, finest, n_jobs=options.n_jobs, label="Resampling"
        )
    else:
        weights = module_weights(Y)
        euclidean = options.dissimilarity == "euclidean" or Y.shape[1] < FEW_GENES
        shared = (Y.astype(np.float32), weights, largest, euclidean)
        ballots = run_attempts(cast_ballot, seeds, *shared, n_jobs=options.n_jobs, label="Voting")
        total = sum(ballot.weight for ballot in ballots)
        together = np.zeros((len(Y), len(Y)))
        for ballot in ballots:
            together += ballot.together * (ballot.weight / total)
        resamples = [ballot.resample for ballot in ballots]
        genes, loadings = np.arange(Y.shape[1]), _pooled_axes(Y, weights)
    width = loadings.shape[1]
    undivided = SubtypeClassifier(
        genes=working.genes[genes],
        offset=working.offset[genes],
        loadings=loadings / working.unit,
        weights=np.ones(1),
        means=np.zeros((1, width)),
        scales=np.eye(width)[None],
        degrees_of_freedom=DEGREES_OF_FREEDOM,
        correlation=options.dissimilarity == "correlation",
    )
    return Search(working, p_value, together, resamples, undivided, Y[:, genes] @ loadings, bic)


def _pooled_axes(Y: Floats, module_weights: Floats) -> Floats:
    """Components to which the plain panels and the weighted genes give the same variance each."""
    variances, rank = Y.var(axis=0), np.arange(Y.shape[1])
    panels = [rank < PANEL_SIZES[0], rank < PANEL_SIZES[1], module_weights**2]
    scales = np.sqrt(np.sum([panel / (panel @ variances) for panel in panels], axis=0))
    count = max(1, min(COMPONENTS, len(Y) // 3))
    return np.asarray(scales[:, None] * principal_axes(Y * scales, count))
