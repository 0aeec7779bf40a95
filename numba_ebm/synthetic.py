"""The paper's test problem: a random generator, and the error of couplings inferred from it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.checks import Seed, finite_array, random_source, real_number, whole_number
from numba_ebm.energies import Energy, Interactions, Pairwise
from numba_ebm.kernels.terms import IndexSet


def random_generator(
    n_spins: int, gamma: float = 1.0, orders: tuple[int, int] = (3, 3), seed: Seed = None
) -> Energy:
    """Gaussian couplings of variance 1/N, no fields, and N random higher-order terms.

    Parameters
    ----------
    n_spins : int
        N.
    gamma : float
        The terms' Gaussian coefficients are scaled so that Σ ξ² = γ Σ_{i<j} J².
    orders : (int, int)
        Each term's order is uniform between these two, inclusive, and at least 3.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same couplings and index sets at every γ.

    Returns
    -------
    Energy
        Its ``pairwise`` and ``interactions`` are the two parts. At γ = 0 there are no terms.
    """
    n_spins = whole_number("n_spins", n_spins, 2)
    gamma = real_number("gamma", gamma, zero_allowed=True)
    if np.shape(orders) != (2,):
        raise ValueError(f"orders must be a pair (lowest, highest), not {orders!r}")
    lowest = whole_number("the lowest of orders", orders[0], 3)
    highest = whole_number("the highest of orders", orders[1], lowest)

    rng = random_source(seed)
    upper = np.triu(rng.normal(scale=n_spins**-0.5, size=(n_spins, n_spins)), 1)
    pairwise = Pairwise(upper + upper.T)
    if gamma == 0:
        return pairwise

    available = sum(math.comb(n_spins, order) for order in range(lowest, highest + 1))
    if highest > n_spins or available < n_spins:
        raise ValueError(f"{n_spins} spins are too few for {n_spins} terms of orders {orders}")
    index_sets: set[IndexSet] = set()
    while len(index_sets) < n_spins:
        sites = rng.choice(n_spins, rng.integers(lowest, highest + 1), replace=False)
        index_sets.add(tuple(sorted(sites.tolist())))
    values = rng.normal(size=n_spins)
    values *= math.sqrt(gamma * np.sum(upper**2) / np.sum(values**2))
    return pairwise + Interactions(n_spins, dict(zip(sorted(index_sets), values, strict=True)))


def reconstruction_error(inferred: ArrayLike, true: ArrayLike) -> float:
    """The relative error sqrt(Σ_{i<j} (Ĵ_ij - J_ij)² / Σ_{i<j} J_ij²).

    Parameters
    ----------
    inferred, true : array_like, shape (N, N)
        Ĵ and J.

    Returns
    -------
    float
    """
    truth = finite_array("true", true, ("N", "N"))
    if truth.shape[0] != truth.shape[1]:
        raise ValueError(f"true must be a square (N, N) matrix, not {truth.shape}")
    error = finite_array("inferred", inferred, truth.shape) - truth
    norm = np.linalg.norm(np.triu(truth, 1))
    if norm == 0:
        raise ValueError("the true couplings are all zero, so a relative error is undefined")
    return float(np.linalg.norm(np.triu(error, 1)) / norm)
