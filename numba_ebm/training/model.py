"""Between a flat parameter vector and the energy that it stands for."""

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.energies import MLP, CategoricalEnergy, Energy, Interactions, Pairwise
from numba_ebm.kernels.arrays import Array, CategoricalArrays


def _upper(n_spins: int) -> Array:
    return ~np.tri(n_spins, dtype=bool)


def pair_vector(matrix: Array) -> Array:
    return matrix[_upper(len(matrix))]


def pair_matrix(vector: Array, n_spins: int) -> Array:
    """The symmetric matrix of a vector of pairs; zero if the vector is empty."""
    matrix = np.zeros((n_spins, n_spins))
    matrix[_upper(n_spins)] = vector if len(vector) else 0
    return matrix + matrix.T


def initial_parameters(layout: Layout, rng: np.random.Generator) -> Array:
    """Zero fields and couplings, and network entries uniform within ±1/sqrt(fan-in)."""
    vector = np.zeros(layout.size, np.float32)
    parts = layout.split(vector)
    fan_ins = (layout.n_spins, layout.n_spins, layout.hidden)
    for part, fan_in in zip((parts.weights, parts.biases, parts.readout), fan_ins, strict=True):
        part[:] = rng.uniform(-1, 1, len(part)) / np.sqrt(fan_in)
    return vector


def starting_point(layout: Layout, samples: Samples, rng: np.random.Generator) -> Array:
    """`initial_parameters`, but letters start at their frequencies, which are far from even."""
    vector = initial_parameters(layout, rng)
    if layout.letters and layout.has_fields:
        logs = np.log(samples.frequencies + 0.1 / samples.size)
        layout.split(vector).fields[:] = (logs - logs.mean(axis=1, keepdims=True)).ravel()
    return vector


def to_energy(layout: Layout, vector: Array) -> Energy:
    parts, n_spins = layout.split(vector), layout.n_spins
    fields = parts.fields if layout.has_fields else None
    pairwise = Pairwise(pair_matrix(parts.couplings, n_spins), fields)
    if layout.terms:
        return pairwise + Interactions(n_spins, dict(zip(layout.terms, parts.terms, strict=True)))
    if not layout.hidden:
        return pairwise
    network = MLP(parts.weights.reshape(n_spins, layout.hidden).T, parts.biases, parts.readout)
    return pairwise + network if layout.has_pairs else network


def to_categorical_energy(layout: Layout, vector: Array) -> CategoricalEnergy:
    parts, n_sites, q = layout.split(vector), layout.n_spins, layout.letters
    couplings = np.zeros((n_sites, n_sites, q, q))
    low, high = np.triu_indices(n_sites if layout.has_pairs else 0, 1)
    couplings[low, high] = blocks = parts.couplings.reshape(-1, q, q)
    couplings[high, low] = blocks.swapaxes(1, 2)
    fields = (
        parts.fields.reshape(n_sites, q).copy() if layout.has_fields else np.zeros((n_sites, q))
    )
    weights = parts.weights.reshape(n_sites, q, layout.hidden).transpose(2, 0, 1).copy()
    return CategoricalEnergy(
        CategoricalArrays(fields, couplings, weights, parts.biases.copy(), parts.readout.copy())
    )
