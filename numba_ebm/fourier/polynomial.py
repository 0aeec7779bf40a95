"""The Fourier coefficients of the pairwise part and the sparse terms, in closed form.

Writing s_i = (s_i - m_i) + m_i, a term on T adds its value times Π_{j∈T∖I} m_j to every I ⊆ T.
"""

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.terms import term_mapping


def pairwise_coefficients(energy: EnergyArrays, means: Array, subsets: Array) -> Array:
    n_spins = len(means)
    # The padding index N selects the last column for a field, and the corner for the constant.
    table = np.zeros((n_spins + 1, n_spins + 1))
    table[:-1, :-1] = energy.couplings
    table[:-1, -1] = energy.fields + energy.couplings @ means
    table[-1, -1] = means @ (energy.fields + energy.couplings @ means / 2)
    second = subsets[:, 1] if subsets.shape[1] > 1 else n_spins
    return table[subsets[:, 0], second] * (subsets[:, 2:] == n_spins).all(axis=1)


def term_coefficients(energy: EnergyArrays, means: Array, subsets: Array) -> Array:
    n_spins, values = len(means), np.zeros(len(subsets))
    # Grouping subsets by their first site spares each term the many that it cannot contain.
    ranked = np.argsort(subsets[:, 0], kind="stable")
    groups = np.split(ranked, np.searchsorted(subsets[ranked, 0], np.arange(1, n_spins + 1)))
    for sites, value in term_mapping(energy).items():
        members = [*sites, n_spins]
        rows = np.concatenate([groups[site] for site in members])
        rows = rows[np.isin(subsets[rows], members).all(axis=1)]
        is_taken = (subsets[rows, :, None] == np.array(sites, int)).any(axis=1)
        values[rows] += value * np.where(is_taken, 1.0, means[list(sites)]).prod(axis=1)
    return values
