"""Energies and flip energies in float64, for what a user evaluates rather than trains."""

import math

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.jit import inlined, kernel

# The limits of ``kernels.formulas`` for float64: tanh is ±1 beyond 20, and e^{2·120 + 4·50} fits.
_WEIGHT_LIMIT = 50.0
_PREACTIVATION_LIMIT = 120.0


def flip_factors(weights: Array) -> Array:
    """e^{-4sW} for s = -1, +1, with shape (N, 2, H); or no sites if the network is steep."""
    if np.abs(weights).max(initial=0) > _WEIGHT_LIMIT:
        return np.empty((0, 2, len(weights)))
    return np.ascontiguousarray(np.exp(4 * np.stack([weights.T, -weights.T], axis=1)))


@kernel
def add_network_flips(
    energy: EnergyArrays, factors: Array, spins: Array, preactivations: Array, flips: Array
) -> None:
    hidden = len(energy.readout)
    growth, unflipped = np.empty(hidden), np.empty(hidden)
    for sample in range(len(spins)):
        z = preactivations[sample]
        for unit in range(hidden):
            clipped = min(max(z[unit], -_PREACTIVATION_LIMIT), _PREACTIVATION_LIMIT)
            growth[unit] = math.exp(2 * clipped)
            unflipped[unit] = 1 / (1 + growth[unit])
        for site in range(spins.shape[1]):
            spin, change = spins[sample, site], 0.0
            if len(factors):
                selected = factors[site, int(spin > 0)]
                for unit in range(hidden):
                    flipped = 1 / (1 + growth[unit] * selected[unit])
                    change += energy.readout[unit] * (flipped - unflipped[unit])
            else:
                for unit in range(hidden):
                    flipped = 1 / (
                        1 + math.exp(2 * z[unit] - 4 * spin * energy.weights[unit, site])
                    )
                    change += energy.readout[unit] * (flipped - unflipped[unit])
            flips[sample, site] -= 2 * change


@inlined
def _term(energy: EnergyArrays, term: int, configuration: Array) -> float:
    value = energy.term_values[term]
    for entry in range(energy.term_starts[term], energy.term_starts[term + 1]):
        value *= configuration[energy.term_sites[entry]]
    return value


@kernel
def add_term_energies(energy: EnergyArrays, spins: Array, energies: Array) -> None:
    for sample in range(len(spins)):
        configuration = spins[sample]
        for term in range(len(energy.term_values)):
            energies[sample] -= _term(energy, term, configuration)


@kernel
def add_term_flips(energy: EnergyArrays, spins: Array, flips: Array) -> None:
    for sample in range(len(spins)):
        configuration = spins[sample]
        for term in range(len(energy.term_values)):
            value = _term(energy, term, configuration)
            for entry in range(energy.term_starts[term], energy.term_starts[term + 1]):
                flips[sample, energy.term_sites[entry]] += 2 * value
