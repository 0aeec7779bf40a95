"""The paper's equation S8: the sum of the network's squared pair coefficients, and its gradient.

In the terms of ``fourier.quadrature``, ξ_ij = Σ_n a_n t_ni t_nj with a = -Im(amplitude) and
t = tan kW, so the gradient is one more pass over the same nodes.
"""

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.energies import MLP, check_energy
from numba_ebm.fourier.quadrature import dense_coefficients, node_blocks
from numba_ebm.kernels.arrays import Array


def pair_penalty(network: MLP, layout: Layout) -> tuple[float, Array]:
    """Σ_{i<j} ξ_ij², and its gradient as a flat vector."""
    arrays, uniform, readout = check_energy(network), np.zeros(layout.n_spins), network.readout
    pairs = dense_coefficients(arrays, uniform, 2)
    np.fill_diagonal(pairs, 0)
    by_weight, by_bias, by_readout = (np.zeros(part.shape) for part in arrays[2:5])
    unit_readout = arrays._replace(readout=np.ones(layout.hidden))
    for amplitudes, tangents, units, frequencies in node_blocks(unit_readout, uniform, 3):
        pulls = tangents @ pairs
        forms = np.einsum("ni,ni->n", pulls, tangents)
        by_readout -= np.bincount(units, amplitudes.imag * forms, layout.hidden)
        by_bias -= np.bincount(units, amplitudes.real * frequencies * forms, layout.hidden)
        slopes = 2 * (1 + tangents**2) * pulls - tangents * forms[:, None]
        present, starts = np.unique(units, return_index=True)
        by_weight[present] -= np.add.reduceat(
            slopes * (amplitudes.imag * frequencies)[:, None], starts
        )
    gradient = layout.vector(
        weights=(readout * by_weight.T).ravel(), biases=readout * by_bias, readout=by_readout
    )
    return float(np.sum(pairs**2) / 2), gradient
