"""Scalar formulas and constants that the CPU and CUDA kernels share.

The network's flipped activations are written with r = 1 / (1 + e^{2z}), so tanh z = 1 - 2r.
Flipping spin i multiplies the growth e^{2z} by the factor e^{-4 s_i W_ai}, which leaves no
exponential in the inner loop, and four reciprocals share one division.
"""

import math
from typing import Any

import numpy as np

from numba_ebm.kernels.arrays import Update
from numba_ebm.kernels.jit import kernel

# With no weight above this limit, a flip moves z by at most 6. A unit beyond ±15 thus stays
# beyond ±9, where tanh is ±1 to float32 precision, and z may be clipped there without error.
# A network with a larger weight is called steep, and takes one exponential per flip instead.
WEIGHT_LIMIT = np.float32(3.0)
PREACTIVATION_LIMIT = np.float32(15.0)

# Denominators lie in [1, e^42]. Scaled by this, a product of four stays inside float32's range.
DENOMINATOR_SCALE = np.float32(2.0**-30)

# Metropolis proposes a flip with this probability and otherwise holds. Without the holds, a
# free spin would flip at every sweep and never forget where it started.
PROPOSAL_PROBABILITY = np.float32(0.8)

_ADAM_EPSILON = np.float32(1e-8)
# A silent unit's numbers decay for ever. Below this they become zero, and never slow subnormals.
_NEGLIGIBLE = np.float32(1e-16)


@kernel
def pair_index(low: int, high: int, n_spins: int) -> int:
    """Position of the pair ``low < high`` in the order of ``np.triu_indices``."""
    return low * (2 * n_spins - low - 3) // 2 + high - 1


@kernel
def four_reciprocals(growth: Any, factor0: Any, factor1: Any, factor2: Any, factor3: Any) -> Any:
    """1 / (1 + e^{2z} factor) for four factors, given ``growth`` = DENOMINATOR_SCALE e^{2z}."""
    d0 = growth * factor0 + DENOMINATOR_SCALE
    d1 = growth * factor1 + DENOMINATOR_SCALE
    d2 = growth * factor2 + DENOMINATOR_SCALE
    d3 = growth * factor3 + DENOMINATOR_SCALE
    d01, d23 = d0 * d1, d2 * d3
    inverse = DENOMINATOR_SCALE / (d01 * d23)
    inverse01, inverse23 = inverse * d23, inverse * d01
    return inverse01 * d1, inverse01 * d0, inverse23 * d3, inverse23 * d2


@kernel
def uniform(key: Any, counter: Any) -> Any:
    """Draw number ``counter`` of the SplitMix64 stream ``key``, as a float32 in (0, 1].

    Having no state, it gives the same draws on any device and any number of threads.
    """
    bits = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(bits >> np.uint64(33))) + np.float32(0.5)) * np.float32(2.0**-31)


@kernel
def descend(
    parameter: float,
    gradient: float,
    mean: Any,
    square: Any,
    l2: float,
    l1: float,
    step: Update,
) -> tuple[float, float, float]:
    """One parameter and its two running means after a step of SGD or Adam.

    The L1 penalty acts through its proximal map, so it sets parameters to exactly zero.
    """
    direction = gradient + (l2 + l2) * parameter
    rate = step.rate
    if step.square_rate > np.float32(0):
        mean += step.mean_rate * (direction - mean)
        square += step.square_rate * (direction * direction - square)
        if square < _NEGLIGIBLE * _NEGLIGIBLE:
            square = np.float32(0)
        if abs(mean) < _NEGLIGIBLE:
            mean = np.float32(0)
        direction, rate = mean, rate / (math.sqrt(square) + _ADAM_EPSILON)
    moved, threshold = parameter - rate * direction, max(rate * l1, _NEGLIGIBLE)
    moved -= min(max(moved, -threshold), threshold)
    if l1 > np.float32(0) and abs(moved) > step.bound:
        moved = math.copysign(step.bound, moved)
    return moved, mean, square
