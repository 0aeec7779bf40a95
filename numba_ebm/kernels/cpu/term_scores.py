"""Score tests of sparse terms that a model does not hold yet.

With G the loss's derivatives by the flip energies, the score of an index set I is the sum over
samples of Π_{i∈I} s_i Σ_{i∈I} G_i. It has mean zero if the model is right.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import prange, types
from numba.extending import intrinsic

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.jit import helper, kernel, parallel_kernel

PARTS = 8
_LEAST_Z = 4.5  # the best of a few thousand null sets comes close to this
_PATIENCE = 1.0  # standard deviations by which a partial z may trail what it must reach


class Packed(NamedTuple):
    """Samples in a random order, in PARTS parts, at one bit each."""

    downs: Array  # (PARTS, N + 1, words): the spins that are -1; none in row N
    slopes: Array  # (PARTS, N, 2, words): the two bits of |G|
    totals: Array  # (PARTS, N): their sums
    products: Array  # (N, N): their sums of products
    bars: Array  # for each order, the |z| that a set must pass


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


@helper
def _margin(
    sites: Array, base: Array, first: int, second: int, best: float, packed: Packed, parity: Array
) -> float:
    """|z| less its bar. Most sets are given up, at -inf, after the first part of the samples."""
    variance, score, bar = 1e-9, 0.0, packed.bars[len(sites)]
    for site in sites:
        for other in sites:
            variance += packed.products[site, other]
    for part in range(PARTS):
        for word in range(len(parity)):
            parity[word] = (
                base[part, word]
                ^ packed.downs[part, first, word]
                ^ packed.downs[part, second, word]
            )
        for site in sites:
            score += packed.totals[part, site] - 2 * _odd_sum(
                parity, packed.slopes[part, site, 0], packed.slopes[part, site, 1]
            )
        share = math.sqrt((part + 1) / PARTS)
        z = abs(score) / math.sqrt(variance) / share
        is_self = first == second
        if not is_self and z < share * max(best + bar, _LEAST_Z) - _PATIENCE * math.sqrt(
            1 - share**2
        ):
            return -math.inf
    return z - bar


@kernel
def _best_neighbour(members: Array, lowest: int, packed: Packed) -> tuple[float, int, int]:
    n_spins, words = len(members), packed.downs.shape[2]
    base, parity = np.zeros((PARTS, words), np.uint64), np.empty(words, np.uint64)
    for site in range(n_spins):
        for part in range(PARTS if members[site] else 0):
            for word in range(words):
                base[part, word] ^= packed.downs[part, site, word]
    sites, best = np.empty(n_spins + 1, np.int64), (-math.inf, n_spins, n_spins)
    for first in range(n_spins, lowest - 1, -1):
        for second in range(min(first + 1, n_spins), n_spins + 1):
            order = 0
            for site in range(n_spins):
                sites[order] = site
                order += members[site] ^ (site == first) ^ (site == second)
            if 3 <= order < len(packed.bars):
                margin = _margin(sites[:order], base, first, second, best[0], packed, parity)
                if margin > best[0]:
                    best = (margin, first, second)
    return best


@parallel_kernel
def find_best_neighbours(
    members: Array, lowest: Array, packed: Packed, margins: Array, toggled: Array
) -> None:
    """For each row of ``members``, the best set that toggles up to two sites from ``lowest`` on.

    Site N stands for no toggle.
    """
    for row in prange(len(members)):
        best = _best_neighbour(members[row], lowest[row], packed)
        margins[row], toggled[row, 0], toggled[row, 1] = best


@helper
def _add_pair_sums(
    centred: Array, slopes: Array, roots: Array, i: int, j: Any, sums: Array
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
