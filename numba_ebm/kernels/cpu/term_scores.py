"""Score tests of sparse terms that a model does not hold yet.

With G the loss's derivatives by the flip energies, the score of an index set I is the sum over
samples of Π_{i∈I} s_i Σ_{i∈I} G_i. It has mean zero if the model is right.
"""

import math
from typing import Any

import numpy as np
from numba import prange, types
from numba.extending import intrinsic

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.jit import helper, kernel, parallel_kernel


@intrinsic
def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@helper
def _odd_sum(parity: Array, low_bits: Array, high_bits: Array) -> int:
    """The sum of one site's two-bit slopes over the samples whose parity is odd."""
    total = 0
    for word in range(len(parity)):
        odd = parity[word]
        total += _count_ones(odd & low_bits[word]) + 2 * _count_ones(odd & high_bits[word])
    return total


@kernel
def _packed_z(sites: Array, parity: Array, slopes: Array, totals: Array, products: Array) -> float:
    score, variance = 0.0, 1e-9
    for site in sites:
        score += totals[site] - 2 * _odd_sum(parity, slopes[site, 0], slopes[site, 1])
        for other in sites:
            variance += products[site, other]
    return abs(score) / math.sqrt(variance)


@kernel
def _best_neighbour(
    members: Array,
    lowest: int,
    bars: Array,
    downs: Array,
    slopes: Array,
    totals: Array,
    products: Array,
) -> tuple[float, int, int]:
    n_spins, words = len(totals), downs.shape[1]
    base, parity = np.zeros(words, np.uint64), np.empty(words, np.uint64)
    for site in range(n_spins):
        for word in range(words if members[site] else 0):
            base[word] ^= downs[site, word]
    sites, best = np.empty(n_spins, np.int64), (-math.inf, n_spins, n_spins)
    for first in range(lowest, n_spins + 1):
        for second in range(min(first + 1, n_spins), n_spins + 1):
            order = 0
            for site in range(n_spins):
                sites[order] = site
                order += members[site] ^ (site == first) ^ (site == second)
            if order < len(bars) and bars[order] < math.inf:
                for word in range(words):
                    parity[word] = base[word] ^ downs[first, word] ^ downs[second, word]
                margin = _packed_z(sites[:order], parity, slopes, totals, products) - bars[order]
                if margin > best[0]:
                    best = (margin, first, second)
    return best


@parallel_kernel
def find_best_neighbours(
    members: Array,
    lowest: Array,
    bars: Array,
    downs: Array,
    slopes: Array,
    totals: Array,
    products: Array,
    margins: Array,
    toggled: Array,
) -> None:
    """For each row of ``members``, the best set that toggles up to two sites from ``lowest`` on.

    The best has the largest margin of |z| over ``bars[order]``; site N stands for no toggle.
    ``downs`` (N + 1, words) has a bit for each spin that is -1, and ``slopes`` (N, 2, words) the
    two bits of each |G|. ``totals`` and ``products`` are their sums and sums of products.
    """
    for row in prange(len(members)):
        best = _best_neighbour(members[row], lowest[row], bars, downs, slopes, totals, products)
        margins[row], toggled[row, 0], toggled[row, 1] = best


@helper
def _add_pair_sums(
    centred: Array, slopes: Array, roots: Array, i: int, j: int, sums: Array
) -> None:
    for k in range(j + 1, len(centred)):
        score, variance = np.float32(0), np.float32(0)
        for m in range(len(roots)):
            by_pair = slopes[i, m] * centred[j, m] + centred[i, m] * slopes[j, m]
            share = by_pair * centred[k, m] + centred[i, m] * centred[j, m] * slopes[k, m]
            score += share * roots[m]
            variance += share * share
        sums[0, k] += score
        sums[1, k] += variance


@parallel_kernel
def add_triplet_sums(centred: Array, slopes: Array, roots: Array, sums: Array) -> None:
    """Add the score and its variance of every triplet i < j < k to ``sums[i, j, :, k]``.

    ``centred`` is s - m and ``slopes`` is sG times weight / ``roots``, both (N, samples), where
    ``roots`` is the root of the count. Centring leaves the score at a fitted model as it is, and
    takes out the variance that its pairs and fields absorb: most of it, if the data is biased.
    """
    n_spins = len(centred)
    for j in prange(n_spins):  # the middle site splits the work evenly between two halves
        for i in range(j):
            _add_pair_sums(centred, slopes, roots, i, np.int64(j), sums[i, j])
