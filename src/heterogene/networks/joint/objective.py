"""The penalised likelihood of the nested networks, on a given support.

A network is D^½ (I − R) D^½. The variables are log D, and Fisher's z of the partial correlations
R on the support. Each has a quadratic penalty: z is drawn to the common network, and log D to an
even split of each gene's variance between the levels.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.networks.edges import fisher_z
from heterogene.networks.linalg import diagonals, invert, partial_correlations, sandwich
from heterogene.networks.mixture import NetworkLikelihood


@dataclass(frozen=True)
class Support:
    """Where the edges of M networks of p genes are: network `nodes[e]` joins `a[e]` < `b[e]`."""

    shape: tuple[int, int]
    nodes: Ints
    a: Ints
    b: Ints

    @classmethod
    def of(cls, edges: Mask) -> Self:
        return cls((len(edges), edges.shape[1]), *np.nonzero(np.triu(edges, 1)))

    @property
    def edges(self) -> slice:
        """The variables that are edges; those of the diagonals come first."""
        return slice(self.shape[0] * self.shape[1], None)

    def gather(self, on_diagonals: Floats, on_edges: Floats) -> Floats:
        """One vector, in the order of the variables, from (M, p) and (M, p, p) values."""
        return np.concatenate([on_diagonals.ravel(), on_edges[self.nodes, self.a, self.b]])

    def variables(self, networks: Floats) -> Floats:
        return self.gather(np.log(diagonals(networks)), fisher_z(partial_correlations(networks)))

    def edge_scales(self, diagonal: Floats) -> Floats:
        return np.sqrt(diagonal[self.nodes, self.a] * diagonal[self.nodes, self.b])

    def networks(self, variables: Floats) -> Floats:
        log_diagonal, z = np.split(variables, [self.edges.start])
        diagonal = np.exp(log_diagonal).reshape(self.shape)
        networks = np.zeros((*self.shape, self.shape[1]))
        diagonals(networks)[...] = diagonal
        entries = -np.tanh(z) * self.edge_scales(diagonal)
        networks[self.nodes, self.a, self.b] = networks[self.nodes, self.b, self.a] = entries
        return networks

    def edge_slopes(self, networks: Floats) -> Floats:
        """The derivative of each edge's entry by its z."""
        scales = self.edge_scales(diagonals(networks))
        return networks[self.nodes, self.a, self.b] ** 2 / scales - scales


@dataclass(frozen=True)
class NetworkPrior:
    """The support, and the centre and inverse variance of each of its variables."""

    support: Support
    anchors: Floats
    stiffness: Floats


@dataclass(frozen=True)
class Evaluation:
    variables: Floats
    value: float
    gradient: Floats


@dataclass(frozen=True)
class NetworkObjective:
    """The negative log-likelihood + ½ Σ stiffness (variable − anchor)²."""

    prior: NetworkPrior
    members: Floats
    counts: Floats
    scatters: Floats

    def _likelihood(self, networks: Floats) -> NetworkLikelihood:
        components = invert(networks).inverses
        return NetworkLikelihood.at(components, self.members, self.counts, self.scatters)

    def __call__(self, variables: Floats) -> Evaluation:
        """Raises `LinAlgError` where a network is not positive definite."""
        support = self.prior.support
        networks = support.networks(variables)
        likelihood = self._likelihood(networks)
        slopes = likelihood.gradient()
        gradient = support.gather(np.einsum("mij,mij->mi", slopes, networks), slopes)
        gradient[support.edges] *= 2 * support.edge_slopes(networks)
        prior_gradient = self.prior.stiffness * (variables - self.prior.anchors)
        value = likelihood.loss + float(prior_gradient @ (variables - self.prior.anchors)) / 2
        return Evaluation(variables, value, gradient + prior_gradient)

    def curvatures(self, variables: Floats) -> Floats:
        """The diagonal of the Fisher information, plus the penalty's."""
        support = self.prior.support
        networks = support.networks(variables)
        likelihood = self._likelihood(networks)
        on_diagonals, on_edges = np.zeros(support.shape), np.zeros(networks.shape)
        for k, m in zip(*np.nonzero(self.members), strict=True):
            component, precision = likelihood.components[m], likelihood.precisions[k]
            seen = sandwich(component, precision)
            shares = np.einsum("ij,ij->i", component, precision)
            on_diagonals[m] += self.counts[k] * (shares**2 + precision.diagonal() * seen.diagonal())
            on_edges[m] += self.counts[k] * (np.outer(seen.diagonal(), seen.diagonal()) + seen**2)
        information = support.gather(on_diagonals / 4, on_edges)
        information[support.edges] *= support.edge_slopes(networks) ** 2
        return information + self.prior.stiffness
