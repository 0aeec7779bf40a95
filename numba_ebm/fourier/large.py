"""The Goldreich-Levin search for all large coefficients of a black-box energy.

A bucket is the index sets that agree on the first k sites, and its weight is the sum of their
squared coefficients. Queries that share their last N - k spins estimate that weight. A light
bucket can hold no large coefficient, so only heavy ones are split further.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import hadamard

from numba_ebm.checks import Seed, finite_array, random_source, real_number, whole_number
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.terms import IndexSet

_GROUPS = 48  # of queries with the same last spins
_STRIDE = 5  # sites decided at a time
# A group has this many queries for each threshold² of variance. A bucket that holds a large
# coefficient then weighs about five standard errors more than the cut.
_QUERIES_PER_VARIANCE = 8


def _coins(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    return 2 * rng.integers(2, size=shape, dtype=np.int8) - 1


def _split_weights(
    values: Array, spins: Array, buckets: list[IndexSet], first: int, last: int
) -> Array:
    """From one group: for each bucket, an unbiased weight of each subset of the next sites."""
    cells, size = (spins[:, first:last] < 0) @ (1 << np.arange(last - first)), 2 ** (last - first)
    columns = spins.T.copy()
    sums = [
        np.bincount(cells, values * columns[list(sites)].prod(axis=0, dtype=np.int8), size)
        for sites in buckets
    ]
    return ((np.array(sums) @ hadamard(size)) ** 2 - values @ values) / (
        len(values) * (len(values) - 1)
    )


def large_coefficients(
    energy: Callable[[Array], ArrayLike],
    threshold: float,
    n_spins: int | None = None,
    *,
    max_queries: int = 10**8,
    seed: Seed = None,
) -> dict[IndexSet, float]:
    """Find every coefficient of any order with |ξ_I| ≥ threshold, with high probability.

    Parameters
    ----------
    energy : Energy or callable
        From spins ±1 of shape (M, N) to energies of shape (M,). It is only ever called.
    threshold : float
        Coefficients down to about 0.7 of it may be returned too.
    n_spins : int, optional
        N, which a plain function needs.
    max_queries : int
        The search takes about 80 N Var(E) / threshold² queries, and is refused beyond this.
    seed : int or numpy.random.Generator, optional

    Returns
    -------
    dict
        From sorted index tuples to estimates of ξ, largest first. The constant is left out.
    """
    n = whole_number("n_spins", getattr(energy, "n_spins", None) if n_spins is None else n_spins, 1)
    rng, cut = random_source(seed), real_number("threshold", threshold) ** 2 / 2

    def query(spins: Array) -> Array:
        return finite_array("the energies", energy(spins), (len(spins),))

    pilot = query(_coins((4096, n), rng))
    length = max(math.ceil(_QUERIES_PER_VARIANCE * pilot.var() / threshold**2), 64)
    queries = (math.ceil(n / _STRIDE) + 1) * _GROUPS * length
    if queries > whole_number("max_queries", max_queries, 1):
        raise ValueError(f"this threshold needs {queries:,} queries; raise it, or max_queries")

    buckets: list[IndexSet] = [()]
    for first in range(0, n, _STRIDE):
        last = min(first + _STRIDE, n)
        weights = np.zeros((len(buckets), 2 ** (last - first)))
        for _ in range(_GROUPS if buckets else 0):
            spins = _coins((length, n), rng)
            spins[:, last:] = spins[0, last:]
            weights += (
                _split_weights(query(spins) - pilot.mean(), spins, buckets, first, last) / _GROUPS
            )
        buckets = [
            (
                *buckets[parent],
                *(site for site in range(first, last) if child >> (site - first) & 1),
            )
            for parent, child in np.argwhere(weights >= cut).tolist()
        ]

    estimates = np.zeros(len(buckets))
    for _ in range(_GROUPS):
        values = query(spins := _coins((length, n), rng)) - pilot.mean()
        estimates -= [
            values @ spins[:, sites].prod(axis=1) / (_GROUPS * length) for sites in buckets
        ]
    ranked = np.argsort(-np.abs(estimates))
    return {
        buckets[i]: float(estimates[i]) for i in ranked if buckets[i] and estimates[i] ** 2 >= cut
    }
