"""The exact fields and pair blocks of a categorical energy.

The reference gives each site independent letter frequencies f, and every field and block averages
to zero under them; uniform frequencies give the zero-sum gauge. The network's share is the
integral of ``fourier.quadrature``, with site j's factor φ_j = Σ_c f_j(c) e^{ikW_j(c)}.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.checks import finite_array
from numba_ebm.data import row_blocks
from numba_ebm.fourier.quadrature import node_grid
from numba_ebm.kernels.arrays import Array, CategoricalArrays

_NEGLIGIBLE = 1e-13


def _frequencies(reference: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    if reference is None:
        return np.full(shape, 1 / shape[1])
    frequencies = finite_array("reference", reference, shape)
    if frequencies.min() < 0 or not np.allclose(frequencies.sum(axis=1), 1):
        raise ValueError("reference holds each site's letter frequencies, which must sum to 1")
    return frequencies / frequencies.sum(axis=1, keepdims=True)


def _nodes(energy: CategoricalArrays, frequencies: Array) -> Iterator[tuple[Array, Array]]:
    """Amplitudes of shape (nodes,), and e^{ikW} / φ - 1 of shape (nodes, L q)."""
    steps, starts = node_grid(
        np.abs(energy.weights).max(axis=2).sum(axis=1) + np.abs(energy.biases)
    )
    for block in row_blocks(starts[-1], frequencies.size // 16):
        numbers = np.arange(block.start, block.stop)
        units = np.searchsorted(starts, numbers, side="right") - 1
        k = (numbers - starts[units] + 0.5) * steps[units]
        waves = np.exp(1j * k[:, None, None] * energy.weights[units])
        factors = (waves * frequencies).sum(axis=2)
        factors[factors == 0] = 1e-18
        envelopes = factors.prod(axis=1) / np.sinh(np.pi * k / 2)
        kept = np.abs(envelopes) >= _NEGLIGIBLE * np.abs(factors).min(axis=1) ** 2
        amplitudes = (
            -(energy.readout * steps)[units] * envelopes * np.exp(1j * k * energy.biases[units])
        )
        yield (
            amplitudes[kept],
            (waves[kept] / factors[kept, :, None] - 1).reshape(-1, frequencies.size),
        )


def letter_fields(energy: CategoricalArrays, reference: ArrayLike | None) -> Array:
    frequencies = _frequencies(reference, energy.fields.shape)
    fields = energy.fields + np.einsum("ijab,jb->ia", energy.couplings, frequencies)
    fields -= (fields * frequencies).sum(axis=1, keepdims=True)
    for amplitudes, ratios in _nodes(energy, frequencies):
        fields += (amplitudes @ ratios).imag.reshape(fields.shape)
    return fields


def pair_blocks(energy: CategoricalArrays, reference: ArrayLike | None) -> Array:
    frequencies = _frequencies(reference, energy.fields.shape)
    blocks = energy.couplings - np.einsum("ijab,jb->ija", energy.couplings, frequencies)[..., None]
    blocks -= np.einsum("ijab,ia->ijb", blocks, frequencies)[:, :, None]
    if len(energy.biases):
        half, (n_sites, q) = np.zeros((frequencies.size,) * 2), frequencies.shape
        for amplitudes, ratios in _nodes(energy, frequencies):
            roots = np.sqrt(amplitudes)[:, None] * ratios
            half += roots.real.T.copy() @ roots.imag.copy()  # Im(RᵀR) is this plus its transpose
        blocks += (half + half.T).reshape(n_sites, q, n_sites, q).swapaxes(1, 2)
        blocks[np.diag_indices(n_sites)] = 0
    return blocks
