"""The fit check: statistics of the data, beside those of samples from the model."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.checks import Seed, random_source, whole_number
from numba_ebm.data import Data, Samples, as_samples, row_blocks
from numba_ebm.fourier.subsets import all_subsets
from numba_ebm.inference.limits import check_columns
from numba_ebm.inference.result import FitResult
from numba_ebm.kernels.arrays import Array
from numba_ebm.sampling import sample

_MOST_SUBSETS = 5000


@dataclass(frozen=True, eq=False)
class FitCheck:
    """Each array has two rows: the data's values, and the model's.

    Attributes
    ----------
    means : ndarray, shape (2, N)
    correlations, triplets : ndarray, shape (2, S)
        Central moments of all pairs and triplets, or of 5,000 drawn at random. They are NaN
        where the spins are never observed together.
    activity : ndarray, shape (2, N + 1)
        The share of samples with 0, 1, …, N spins up.
    """

    means: Array
    correlations: Array
    triplets: Array
    activity: Array


def _subsets(order: int, n_spins: int, rng: np.random.Generator) -> Array:
    if math.comb(n_spins, order) <= _MOST_SUBSETS:
        return all_subsets(order, n_spins)
    return np.array([rng.choice(n_spins, order, replace=False) for _ in range(_MOST_SUBSETS)])


def _central_moments(samples: Samples, subsets: Array) -> Array:
    totals, seen = np.zeros((2, len(subsets)))
    for rows in row_blocks(len(samples.spins), len(subsets) // 8):
        is_seen, weights = samples.spins[rows].T != 0, samples.weights[rows].astype(np.float32)
        centred = ((samples.spins[rows] - samples.mean_spins).T * is_seen).astype(
            np.float32, order="C"
        )
        totals += math.prod(centred[sites] for sites in subsets.T) @ weights
        seen += weights.sum() if samples.is_complete else is_seen[subsets].all(axis=1) @ weights
    return totals / np.where(seen > 0, seen, np.nan)


def check_fit(
    result: FitResult,
    data: Data,
    *,
    n_samples: int = 20_000,
    weights: ArrayLike | None = None,
    seed: Seed = None,
) -> FitCheck:
    """Compare a model's samples with the data. They are given the data's gaps first.

    Parameters
    ----------
    result : FitResult
    data : array_like or Table, shape (M, N)
    n_samples : int
        How many to draw from the model.
    weights, seed
        As in `fit`.

    Returns
    -------
    FitCheck
    """
    observed, rng, n_spins = as_samples(data, weights), random_source(seed), len(result.names)
    check_columns(observed, result.names)
    spins = sample(result.energy, whole_number("n_samples", n_samples, 2), seed=rng)
    if not observed.is_complete:
        rows = rng.choice(
            len(observed.spins), n_samples, p=observed.weights / observed.weights.sum()
        )
        spins = spins * (observed.spins[rows] != 0)
    both = (
        observed.merged(),
        Samples(spins, np.ones(n_samples), np.ones(n_samples, int), observed.names),
    )
    pairs, triplets = _subsets(2, n_spins, rng), _subsets(3, n_spins, rng)
    tallies = [
        np.bincount((part.spins > 0).sum(axis=1), part.weights, n_spins + 1) for part in both
    ]
    return FitCheck(
        means=np.array([part.mean_spins for part in both]),
        correlations=np.array([_central_moments(part, pairs) for part in both]),
        triplets=np.array([_central_moments(part, triplets) for part in both]),
        activity=np.array([tally / tally.sum() for tally in tallies]),
    )
