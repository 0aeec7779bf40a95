"""Control of false discoveries over every index set that the search could have named.

This is the Benjamini-Hochberg rule with weights. Order k gets the share 2^(2-k) of the error
budget, split evenly among its C(N, k) sets, whether or not the search looked at them.
"""

import math

import numpy as np
from scipy.special import ndtri_exp, stdtr

from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array


def _log_multiplicity(n_spins: int, order: int) -> float:
    return math.log(math.comb(n_spins, order) * 2 ** (order - 2))


def z_bars(n_spins: int, max_order: int, expected_false: float) -> Array:
    """For each order, the |z| that so many null sets pass in all. Infinite below order 3."""
    logs = [
        math.log(expected_false / 2) - _log_multiplicity(n_spins, k)
        for k in range(3, max_order + 1)
    ]
    return np.append([np.inf] * 3, -ndtri_exp(np.minimum(logs, math.log(0.025))))


def significant_terms(
    values: Array,
    inverse_hessian: Array,
    covariance: Array,
    orders: Array,
    samples: Samples,
    rate: float,
) -> Array:
    """Which terms survive backward elimination by Wald tests, at a false discovery ``rate``."""
    values, inverse, covariance = values.astype(float), inverse_hessian.copy(), covariance.copy()
    n_spins, kept = len(samples.names), np.ones(len(values), bool)
    costs = np.array([_log_multiplicity(n_spins, order) for order in orders.tolist()])
    # With few samples the sandwich is noisy and, after overfitting, too small. So each site's
    # parameters use up degrees of freedom, and a true likelihood's variance is a floor.
    spare = max(1 - (n_spins + orders.sum() / n_spins) / samples.size, 0.1)
    freedom = max(spare * samples.units - 1, 1)
    while kept.any():
        variances = (
            np.maximum(covariance.diagonal(), inverse.diagonal() / samples.size)[kept] / spare
        )
        chances = 2 * stdtr(freedom, -np.abs(values[kept]) / np.sqrt(np.maximum(variances, 1e-300)))
        evidence = np.log(chances + 1e-300) + costs[kept]
        if evidence.max() <= math.log(rate * kept.sum()):
            break
        worst = np.flatnonzero(kept)[evidence.argmax()]
        # To second order, a refit without this term is a linear map of the estimates.
        pull = inverse[worst] / inverse[worst, worst]
        values -= pull * values[worst]
        inverse -= np.outer(pull, inverse[worst])
        covariance -= np.outer(pull, covariance[worst])
        covariance -= np.outer(covariance[:, worst], pull)
        kept[worst] = False
    return kept
