"""Float64 kernels behind the two exact routes to Fourier coefficients."""

import math

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.jit import kernel

_NEGLIGIBLE = 1e-14


@kernel
def walsh_hadamard_stage(values: Array, stride: int, mean: float) -> None:
    """One spin's butterfly, in place: its two states become their average and half difference.

    The spin is +1 where the bit ``stride`` of the index is set, and averages to ``mean``.
    """
    for block in range(0, len(values), 2 * stride):
        for down in range(block, block + stride):
            half_difference = (values[down + stride] - values[down]) / 2
            values[down] += (1 + mean) * half_difference
            values[down + stride] = half_difference


@kernel
def fill_quadrature_nodes(
    energy: EnergyArrays,
    tilts: Array,
    order: int,
    steps: Array,
    node_starts: Array,
    first: int,
    numbers: Array,
    amplitudes: Array,
    ratios: Array,
) -> int:
    """Fill one row for each node from number ``first`` on, and return how many were kept.

    Unit ``a`` owns the nodes ``node_starts[a]:node_starts[a + 1]``, at k = (n + ½) ``steps[a]``.
    With c_j = cos kW_aj + ``tilts[j]`` sin kW_aj, a row's ratios are sin kW_aj / c_j and its
    amplitude is -v_a e^{ikb_a} Π_j c_j step / sinh(πk/2). Nodes that cannot matter to a
    coefficient of the given order are left out, and ``numbers`` tells which remain. ``tilts`` and
    ``ratios`` are both real or both complex.
    """
    n_spins, last, kept = len(tilts), first + len(ratios), 0
    cos, sin = np.empty(n_spins), np.empty(n_spins)
    turn_cos, turn_sin = np.empty(n_spins), np.empty(n_spins)
    for unit in range(len(steps)):
        start = max(first, node_starts[unit]) - node_starts[unit]
        stop = min(last, node_starts[unit + 1]) - node_starts[unit]
        if start >= stop:
            continue
        step = steps[unit]
        for j in range(n_spins):
            half_turn = step * energy.weights[unit, j] / 2
            c, s = math.cos(half_turn), math.sin(half_turn)
            turn_cos[j], turn_sin[j] = c * c - s * s, 2 * c * s
            if start > 0:
                c, s = math.cos((2 * start + 1) * half_turn), math.sin((2 * start + 1) * half_turn)
            cos[j], sin[j] = c, s
        for node in range(start, stop):
            row, product, spread = ratios[kept], 1 + 0 * tilts[0], 1.0
            for j in range(n_spins):
                c, s = cos[j], sin[j]
                # Rotating to the next node costs far less than a sine and a cosine.
                cos[j], sin[j] = (
                    c * turn_cos[j] - s * turn_sin[j],
                    s * turn_cos[j] + c * turn_sin[j],
                )
                factor = (c if c != 0 else 1e-18) + tilts[j] * s
                ratio = s / factor
                row[j] = ratio
                product *= factor
                spread += ratio.real**2 + ratio.imag**2
            k = (node + 0.5) * step
            envelope = product / math.sinh(math.pi * k / 2)
            if abs(envelope) * math.sqrt(spread) ** order >= _NEGLIGIBLE:
                phase = complex(
                    math.cos(k * energy.biases[unit]), math.sin(k * energy.biases[unit])
                )
                amplitudes[kept] = -energy.readout[unit] * step * envelope * phase
                numbers[kept] = node_starts[unit] + node
                kept += 1
    return kept
