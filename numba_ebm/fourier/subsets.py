"""Index sets as the rows of one integer array, each sorted and padded with N."""

import itertools
from collections.abc import Iterable

import numpy as np

from numba_ebm.checks import as_index_set
from numba_ebm.kernels.arrays import Array


def chosen_subsets(subsets: Iterable[Iterable[int]], n_spins: int) -> Array:
    index_sets = [as_index_set(subset, n_spins) for subset in subsets]
    rows = np.full((len(index_sets), max([1, *map(len, index_sets)])), n_spins)
    for row, sites in zip(rows, index_sets, strict=True):
        row[: len(sites)] = sites
    return rows


def all_subsets(order: int, n_spins: int) -> Array:
    ascending = np.ones((n_spins,) * order, bool)
    for lower, higher in itertools.pairwise(np.indices(ascending.shape, sparse=True)):
        ascending &= lower < higher
    return np.ascontiguousarray(np.argwhere(ascending))


def symmetric_array(subsets: Array, values: Array, n_spins: int) -> Array:
    """Each value at every ordering of its subset; zero where indices repeat."""
    array = np.zeros((n_spins,) * subsets.shape[1])
    for axes in itertools.permutations(subsets.T):
        array[axes] = values
    return array
