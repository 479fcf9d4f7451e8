"""Subtypes by consensus, for cohorts with more structure than a mixture can describe."""

from functools import partial

import numpy as np

from heterogene.clustering.adjusted_rand import improve
from heterogene.clustering.finder.consensus import (
    best_agreement,
    co_assignment_at,
    firmness,
    vote_weights,
)
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.search import Search
from heterogene.clustering.finder.space import Space
from heterogene.clustering.finder.views import gene_panels, geometries, view_scores
from heterogene.clustering.finder.votes import cast_votes
from heterogene.core.arrays import Floats, Ints
from heterogene.core.parallel import run_tasks
from heterogene.numerics.components import principal_scores
from heterogene.numerics.mixtures import fit_mixture

_CLASSIFIER_COMPONENTS = 30
_SAMPLES_PER_COMPONENT = 3
_FIRM = 0.75


def search_by_consensus(
    Y: Floats, largest: int, euclidean: bool, seed: int, n_jobs: int | None
) -> Search:
    panels = gene_panels(Y)
    views = view_scores(Y, panels, euclidean)
    ks = list(range(2, largest + 1))
    votes = run_tasks(
        cast_votes, geometries(views, euclidean), ks, seed, n_jobs=n_jobs, label="Clustering"
    )
    weights = vote_weights(votes, ks)
    together = np.zeros((len(Y), len(Y)))
    partitions, firm_ks = {}, []
    for position, k in enumerate(ks):
        together_at_k = co_assignment_at(position, votes, weights)
        partitions[k] = best_agreement(together_at_k, [k]).labels
        big_enough = np.bincount(partitions[k]).min() >= SMALLEST_SUBTYPE
        if big_enough and firmness(together_at_k, partitions[k]) > _FIRM:
            firm_ks.append(k)
        together += together_at_k * weights[position].sum() / weights.sum()

    best = best_agreement(together, ks).labels
    # A small subtype hardly moves the index, so one that nearly all votes see is kept regardless.
    if firm_ks and firm_ks[-1] > best.max() + 1:
        best = partitions[firm_ks[-1]]
    partitions[int(best.max()) + 1] = best
    return Search(
        method="consensus",
        score_name="agreement",
        partitions=partitions,
        scores={k: improve(together, partitions[k], max_sweeps=0).expected_ari for k in ks},
        best=best,
        space=_pooled_space(Y, panels),
        fit=partial(fit_mixture, n_steps=1),
        recluster=partial(_recluster, views, euclidean),
    )


def _pooled_space(Y: Floats, panels: list[Ints]) -> Space:
    """Components to which every panel contributes the same variance."""
    weights = np.zeros(Y.shape[1])
    for genes in panels:
        weights[genes] += 1 / Y[:, genes].var(axis=0).sum()
    genes = np.flatnonzero(weights)
    count = max(1, min(_CLASSIFIER_COMPONENTS, len(Y) // _SAMPLES_PER_COMPONENT))
    return Space.of_components(Y, genes, count, weights[genes])


def _recluster(views: list[Floats], euclidean: bool, rows: Ints, k: int, seed: int) -> Ints:
    resampled = [principal_scores(scores[rows], scores.shape[1]) for scores in views]
    votes = [cast_votes(Z, [k], seed) for Z in geometries(resampled, euclidean)]
    return best_agreement(co_assignment_at(0, votes, vote_weights(votes, [k])), [k]).labels
