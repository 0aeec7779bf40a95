"""Control of false discoveries over every index set that the search could have named.

This is the Benjamini-Hochberg rule with weights. Order k gets the share 2^(2-k) of the error
budget, split evenly among its C(N, k) sets, whether or not the search looked at them.
"""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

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
    n_spins: int,
    rate: float,
) -> Array:
    """Which terms survive backward elimination by Wald tests, at a false discovery ``rate``."""
    values, inverse, covariance = values.astype(float), inverse_hessian.copy(), covariance.copy()
    costs = np.array([_log_multiplicity(n_spins, order) for order in orders.tolist()])
    kept = np.ones(len(values), bool)
    while kept.any():
        z = np.abs(values[kept]) / np.sqrt(np.maximum(covariance.diagonal()[kept], 1e-300))
        evidence = math.log(2) + log_ndtr(-z) + costs[kept]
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
