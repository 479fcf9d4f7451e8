"""The information criterion that chooses penalties and numbers of subgroups."""

import numpy as np

from heterogene.core.arrays import Floats


def count_edges(networks: Floats) -> int:
    """The number of gene pairs with an edge, summed over (..., p, p) networks."""
    return int(np.count_nonzero(np.triu(networks, 1)))


def information_criterion(log_likelihood: float, n_parameters: float, charge: float) -> float:
    """−2 × the total log-likelihood + `charge` for each parameter: 2 is AIC, log n is BIC."""
    return -2 * log_likelihood + charge * n_parameters
