"""`HierarchicalGGM`: groups, the subgroups nested in them, and the gene networks of both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from heterogene.core.arrays import Floats, Ints, check_parameters, checked_matrix
from heterogene.core.labels import number_by_size, one_hot
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.networks.edges import Associations, compare_edges, edge_table
from heterogene.networks.hierarchy import SubgroupProfiles, assess_hierarchy
from heterogene.networks.joint.fit import fit_joint, group_subgroups
from heterogene.networks.joint.search import choose_subgroups
from heterogene.networks.joint.surrogate import MIN_SUBGROUP_SIZE
from heterogene.networks.known import KnownLabels, as_labels
from heterogene.networks.limits import check_memory, check_scale
from heterogene.networks.method import Options, Solution
from heterogene.networks.mixture import e_step, marginal_e_step, sufficient_statistics
from heterogene.networks.model import NestedModel
from heterogene.networks.nonparanormal import MonotoneMaps
from heterogene.networks.penalties import PENALTIES
from heterogene.networks.published.tuning import count_subgroups, fit_published
from heterogene.numerics.mixtures import Posterior
from heterogene.numerics.outliers import with_wild_drawn_in
from heterogene.numerics.standardising import Standardised, standardise
from heterogene.numerics.stopping import as_result, warn_if_limited, warn_unfinished

_STRENGTH = [Interval(Real, 0, None, closed="left"), None]


class HierarchicalGGM(Options, ClusterMixin, BaseEstimator):
    """Subgroups nested in groups, each with a sparse gene network.

    A sample of subgroup k in group g is Gaussian, with mean μ_k and covariance Θ_g⁻¹ + Φ_k⁻¹.
    The numbers of groups and subgroups, and all penalties, are chosen from the data.

    Parameters
    ----------
    max_subgroups : the most subgroups to find. With known groups, the most in each.
    method : "joint", or the paper's own algorithm, "published".
    n_levels : the most levels of the tree, or "auto" for as many as the data support.
    nonparanormal : first map each gene, monotonically, to be Gaussian within the subgroups.
        Means and networks are then those of the mapped genes.
    penalty : "mcp", "scad" or "lasso".
    mean_penalty, edge_penalty : None chooses them. For "joint" they are thresholds in standard
        errors; for "published" they are λ1 and λ2.
    subgroup_fusion, group_fusion : λ3 and λ4 of "published". None chooses them.
    init : the start of "published": "ward" or "kmeans".
    random_state, n_jobs : the seed, and the number of workers, which does not change the result.

    Attributes
    ----------
    labels_, group_labels_ : (n,) subgroups and groups, each numbered from 0, largest first.
    n_subgroups_, n_groups_, n_levels_ : their numbers, and that of the tree's levels.
    group_of_ : (K,) the group of each subgroup.
    tree_ : (n_levels_, K) each subgroup's node at each level, coarsest first. The last two rows
        are the groups and the subgroups.
    weights_, group_weights_, means_ : (K,), (G,) and (K, p).
    group_precisions_, subgroup_precisions_ : Θ (G, p, p) and Φ (K, p, p), with exact zeros.
    level_precisions_ : the networks of every level, in the order of `tree_`.
    covariances_, precisions_ : (K, p, p) Σ_k and Σ_k⁻¹, which is what the data identify.
    edges_ : a DataFrame of each subgroup's edges, with their partial correlations, their class
        (common, group or subgroup) and the q-value of a difference between subgroups.
    hierarchy_ : the test of two levels against one, and what supports the groups.
    converged_, residual_, n_iter_, penalties_ : how the solver ended, and with which penalties.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_subgroups": [Interval(Integral, 1, None, closed="left")],
        "method": [StrOptions({"joint", "published"})],
        "n_levels": [Interval(Integral, 2, None, closed="left"), StrOptions({"auto"})],
        "nonparanormal": ["boolean"],
        "penalty": [StrOptions(set(PENALTIES))],
        "mean_penalty": _STRENGTH,
        "edge_penalty": _STRENGTH,
        "subgroup_fusion": _STRENGTH,
        "group_fusion": _STRENGTH,
        "init": [StrOptions({"ward", "kmeans"})],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    def fit(
        self,
        X: Any,
        y: None = None,
        *,
        starts: Sequence[ArrayLike] = (),
        groups: ArrayLike | None = None,
        subgroups: ArrayLike | None = None,
    ) -> Self:
        """Fit the (n, p) samples by genes. `y` is ignored.

        `starts` are partitions for the search of "joint" to try beside its own. `groups` and
        `subgroups` are known labels, in the order of the samples; a level left out is found.
        """
        self._check_parameters(has_labels=groups is not None or subgroups is not None)
        X = self._matrix(X, reset=True, ensure_min_samples=2)
        n, p = X.shape
        known = KnownLabels.checked(groups, subgroups, n)
        partitions = [as_labels(start, "each start", n) for start in starts]
        check_memory(n, p, known.most_subgroups(min(self.max_subgroups, n)))

        with single_threaded():
            max_wild = min(MIN_SUBGROUP_SIZE - 1, n // 5, known.smallest_class(n) - 1)
            self._maps = None
            if self.nonparanormal:
                self._maps, partitions = self._fit_maps(X, known, partitions)
            mapped = self._mapped(X)
            check_scale(mapped)
            genes = standardise(with_wild_drawn_in(mapped, max_wild), per_gene=True)
            with as_result():
                solution = self._solve(genes, known, partitions)
                if not solution.converged:
                    warn_unfinished(
                        f"The networks did not converge in {solution.n_iter} iterations: the "
                        f"residual is {solution.residual:.2g}."
                    )
            self._store(mapped, genes, solution)
            # Known subgroups are not searched for, and without fusion the limit is their number.
            if known.subgroups is None and self.subgroup_fusion != 0:
                wants_more = partial(self._wants_more, genes, known, partitions, solution)
                warn_if_limited("subgroups", self.max_subgroups, wants_more)
        return self

    def predict(self, X: Any) -> Ints:
        """Each sample's most probable subgroup. `group_of_` turns that into a group."""
        return self._posterior(X).labels

    def predict_proba(self, X: Any) -> Floats:
        """The (n, K) probabilities of the subgroups."""
        return self._posterior(X).memberships

    def marginal_proba(self, X: Any) -> Floats:
        """`predict_proba` from the genes that each sample has: NaN is allowed."""
        check_is_fitted(self)
        X = self._matrix(X, reset=False, ensure_all_finite="allow-nan")
        return marginal_e_step(self._mapped(X), self._model).memberships

    def score_samples(self, X: Any) -> Floats:
        """Each sample's log-density, on the input's scale."""
        log_densities = self._posterior(X).log_densities
        if self._maps is None:
            return log_densities
        return log_densities + self._maps.log_jacobians(self._matrix(X, reset=False))

    def score(self, X: Any, y: None = None) -> float:
        """The mean log-density."""
        return float(self.score_samples(X).mean())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that prediction needs, as plain arrays for `numpy.savez` and `from_arrays`."""
        check_is_fitted(self)
        model = self._model
        arrays: dict[str, NDArray[Any]] = {
            "weights": model.weights,
            "means": model.means,
            "tree": model.tree,
            "networks": model.networks,
        }
        if self._maps is not None:
            arrays |= {"knots": self._maps.knots, "knot_values": self._maps.values}
        if hasattr(self, "feature_names_in_"):
            arrays["genes"] = self.feature_names_in_.astype(str)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """An estimator that predicts and scores. It has the model, but no labels or tests."""
        restored = cls(nonparanormal="knots" in arrays)
        restored._store_model(
            NestedModel(arrays["weights"], arrays["means"], arrays["tree"], arrays["networks"])
        )
        restored._maps = (
            MonotoneMaps(arrays["knots"], arrays["knot_values"]) if "knots" in arrays else None
        )
        restored.n_features_in_ = restored.means_.shape[1]
        if "genes" in arrays:
            restored.feature_names_in_ = arrays["genes"].astype(object)
        return restored

    def search_again(self, X: Floats, known: KnownLabels, seed: int) -> Ints:
        """The (L, n) levels that a fresh search finds in a resample. It keeps the fitted maps
        and the published method's edge penalty, and does not polish the joint method's networks.
        """
        max_wild = min(MIN_SUBGROUP_SIZE - 1, len(X) // 5, known.smallest_class(len(X)) - 1)
        Z = standardise(with_wild_drawn_in(self._mapped(X), max_wild), per_gene=True).values
        options = replace(self, random_state=seed, n_jobs=1)
        if self.method == "published":
            options.edge_penalty = self.penalties_["edge_penalty"]
            model = fit_published(Z, options).model
            return np.asarray(model.tree[:, e_step(Z, model).labels])
        found = choose_subgroups(Z, known, [], options)
        return np.asarray(group_subgroups(Z, found, options)[:, found.memberships.argmax(axis=1)])

    def _check_parameters(self, has_labels: bool) -> None:
        check_parameters(self)
        if self.method == "published" and (has_labels or self.n_levels != 2):
            raise InputError('Known labels and more than two levels need the method "joint".')
        if self.method == "joint" and (self.subgroup_fusion, self.group_fusion) != (None, None):
            raise InputError('subgroup_fusion and group_fusion belong to the method "published".')

    def _matrix(self, X: Any, **checks: Any) -> Floats:
        return checked_matrix(self, X, dtype=np.float64, order="C", **checks)

    def _mapped(self, X: Floats) -> Floats:
        return X if self._maps is None else self._maps.apply(X)

    def _posterior(self, X: Any) -> Posterior:
        check_is_fitted(self)
        return e_step(self._mapped(self._matrix(X, reset=False)), self._model)

    def _fit_maps(
        self, X: Floats, known: KnownLabels, starts: list[Ints]
    ) -> tuple[MonotoneMaps, list[Ints]]:
        """Maps fitted to the subgroups that normal scores show, which become one more start."""
        scores = MonotoneMaps.fit(X, np.ones((len(X), 1))).apply(X)
        scores = standardise(scores, per_gene=True).values
        memberships = choose_subgroups(scores, known, starts, self).memberships
        return MonotoneMaps.fit(X, memberships), [*starts, memberships.argmax(axis=1)]

    def _solve(self, genes: Standardised, known: KnownLabels, starts: list[Ints]) -> Solution:
        if self.method == "published":
            return fit_published(genes.values, self)
        return fit_joint(genes.values, choose_subgroups(genes.values, known, starts, self), self)

    def _wants_more(
        self, genes: Standardised, known: KnownLabels, starts: list[Ints], solution: Solution
    ) -> bool:
        """A lowered limit also narrows the search, so it is held against the usual one."""
        if self.max_subgroups >= Options.max_subgroups:
            return solution.is_limited
        usual = replace(self, max_subgroups=Options.max_subgroups)
        if self.method == "published":
            return count_subgroups(genes.values, usual) > self.max_subgroups
        found = choose_subgroups(genes.values, known, starts, usual)
        most = (
            found.memberships.shape[1] if found.tree is None else np.bincount(found.tree[0]).max()
        )
        return bool(most > self.max_subgroups)

    def _store(self, X: Floats, genes: Standardised, solution: Solution) -> None:
        model = solution.model
        values = (X - genes.centre) / genes.unit
        labels = e_step(values, model, solution.allowed).labels
        occupied, labels = np.unique(labels, return_inverse=True)
        model = model.restricted(occupied)
        _, first = np.unique(labels, return_index=True)
        tree = np.stack([number_by_size(nodes[labels])[first] for nodes in model.tree])
        model, labels = model.renumbered(tree), tree[-1, labels]

        tests, hierarchy = solution.edge_tests, solution.hierarchy
        if tests is None or hierarchy is None:
            members = one_hot(labels)
            statistics = sufficient_statistics(genes.values, members)
            associations = Associations.debiased(
                genes.values, members, statistics, model.precisions
            )
            (seed,) = spawn_seeds(self.random_state, 1)
            profiles = SubgroupProfiles.of(statistics, model.precisions, associations, seed)
            tests = compare_edges(associations, model.tree)
            hierarchy = assess_hierarchy(profiles, model.tree)

        self._store_model(model.rescaled(genes.centre, genes.unit))
        self.labels_ = labels.astype(np.int64)
        self.group_labels_ = self.group_of_[self.labels_]
        self.edges_ = edge_table(
            model, tests, getattr(self, "feature_names_in_", range(X.shape[1]))
        )
        self.hierarchy_ = hierarchy
        self.converged_, self.residual_ = solution.converged, solution.residual
        self.n_iter_, self.penalties_ = solution.n_iter, solution.penalties

    def _store_model(self, model: NestedModel) -> None:
        self._model = model
        self.tree_, self.group_of_ = model.tree, model.group_of
        self.n_subgroups_, self.n_groups_ = model.n_subgroups, model.n_groups
        self.n_levels_ = len(model.tree)
        self.weights_, self.means_ = model.weights, model.means
        self.group_weights_ = np.bincount(model.group_of, model.weights)
        self.level_precisions_ = model.levels
        self.group_precisions_, self.subgroup_precisions_ = self.level_precisions_[-2:]
        self.covariances_, self.precisions_ = model.covariances, model.precisions
