"""The network's Fourier coefficients by an integral that factorises over spins.

Since tanh x = ∫₀^∞ sin(kx) / sinh(πk/2) dk, and the average of e^{ikw·s} is a product over
spins, ξ_I = Im(i^|I| Σ_n amplitude_n Π_{i∈I} ratio_ni) over the nodes n of all hidden units.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numba_ebm.data import row_blocks
from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.cpu.spectrum import fill_quadrature_nodes

_HIGHEST_FREQUENCY = 17.0  # the integral's tail beyond it is below 1e-11
# The midpoint rule with step 2π/P replaces tanh x by a function that errs by e^{-2(P - |x|)}.
_PERIOD_MARGIN = 14.0
_LARGEST_REACH = 1e6
_NODES_PER_BLOCK = 512


class Nodes(NamedTuple):
    amplitudes: Array  # (nodes,)
    ratios: Array  # (nodes, N)
    units: Array  # (nodes,), ascending
    frequencies: Array  # (nodes,)


def node_grid(reach: Array) -> tuple[Array, Array]:
    """Each unit's step, and where its nodes start, given the largest size of its preactivation."""
    if reach.max(initial=0) > _LARGEST_REACH:
        raise ValueError(
            f"a hidden unit's weights and bias sum to {reach.max():.3g} in size, and the exact "
            f'method is limited to {_LARGEST_REACH:.0e}; use "enumerate" or "monte_carlo"'
        )
    steps = 2 * np.pi / (reach + _PERIOD_MARGIN)
    return steps, np.append(0, np.cumsum(np.ceil(_HIGHEST_FREQUENCY / steps))).astype(np.int64)


def node_blocks(energy: EnergyArrays, means: Array, order: int) -> Iterator[Nodes]:
    """A block at a time. The next block overwrites this one's arrays."""
    steps, node_starts = node_grid(np.abs(energy.weights).sum(axis=1) + np.abs(energy.biases))
    tilts = 1j * means if means.any() else means  # the uniform reference needs only real numbers
    numbers, amplitudes = np.empty(_NODES_PER_BLOCK, np.int64), np.empty(_NODES_PER_BLOCK, complex)
    ratios = np.empty((_NODES_PER_BLOCK, len(means)), tilts.dtype)
    for first in range(0, node_starts[-1], _NODES_PER_BLOCK):
        kept = fill_quadrature_nodes(
            energy, tilts, order, steps, node_starts, first, numbers, amplitudes, ratios
        )
        units = np.searchsorted(node_starts, numbers[:kept], side="right") - 1
        frequencies = (numbers[:kept] - node_starts[units] + 0.5) * steps[units]
        yield Nodes(amplitudes[:kept], ratios[:kept], units, frequencies)


def dense_coefficients(energy: EnergyArrays, means: Array, order: int) -> Array:
    """An array of ``order`` ≤ 3 axes of length N. Only entries at ascending indices count."""
    total = np.zeros((len(means),) * order)
    for amplitudes, ratios, _, _ in node_blocks(energy, means, order):
        # For real ratios the imaginary part can be taken first, which keeps the products real.
        turned = amplitudes * (1, 1j, -1, -1j)[order - 1]
        weighted = ratios * (turned if np.iscomplexobj(ratios) else turned.real)[:, None]
        if order == 1:
            total += weighted.sum(axis=0).real
        elif order == 2:
            total += (weighted.T @ ratios).real
        else:
            for site in range(len(means)):
                later = ratios[:, site + 1 :]
                total[site, site + 1 :, site + 1 :] += ((weighted[:, site] * later.T) @ later).real
    return total


def chosen_coefficients(energy: EnergyArrays, means: Array, subsets: Array) -> Array:
    total = np.zeros(len(subsets), complex)
    for amplitudes, ratios, _, _ in node_blocks(energy, means, subsets.shape[1]):
        by_site = np.vstack([ratios.T, np.ones(len(ratios))])
        for rows in row_blocks(len(subsets), len(ratios) * subsets.shape[1]):
            total[rows] += by_site[subsets[rows]].prod(axis=1) @ amplitudes
    orders = (subsets < len(means)).sum(axis=1)
    return (np.array([1, 1j, -1, -1j])[orders % 4] * total).imag
