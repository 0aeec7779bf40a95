"""Energies of many configurations at once, one configuration a lane.

Spins have shape (sites, configurations). The energy's arrays are float32, with sites and hidden
units padded to a multiple of four.
"""

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.cpu.matmul import add_product
from numba_ebm.kernels.cpu.simd import LANES, Vector, broadcast, load, splat, store
from numba_ebm.kernels.cpu.vector_math import tanh
from numba_ebm.kernels.jit import helper, inlined


def pad_energy(energy: EnergyArrays) -> EnergyArrays:
    def padded(array: Array) -> Array:
        return np.pad(array, [(0, -length % 4) for length in array.shape]).astype(np.float32)

    dense = {name: padded(getattr(energy, name)) for name in energy._fields[:5]}
    return energy._replace(**dense, term_values=energy.term_values.astype(np.float32))


@helper
def set_affine(matrix: Array, offsets: Array, spins: Array, out: Array) -> None:
    """``out = matrix @ spins + offsets[:, None]``."""
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store(out, (row, column), broadcast(offsets, row))
    add_product(matrix, spins, out)


@inlined
def network_energy(readout: Array, preactivations: Array, column: int) -> Vector:
    total = splat(0.0)
    for unit in range(len(readout)):
        total += broadcast(readout, unit) * tanh(load(preactivations, (unit, column)))
    return total


@helper
def set_energies(
    energy: EnergyArrays, spins: Array, local_fields: Array, preactivations: Array, out: Array
) -> None:
    """Fill ``out``. ``local_fields`` and ``preactivations`` are scratch space."""
    set_affine(energy.couplings, energy.fields, spins, local_fields)
    set_affine(energy.weights, energy.biases, spins, preactivations)
    for column in range(0, len(out), LANES):
        total = network_energy(energy.readout, preactivations, column)
        for site in range(len(spins)):
            # Couplings reach a pair from both of its ends, so fields are counted twice too.
            doubled = load(local_fields, (site, column)) + broadcast(energy.fields, site)
            total -= 0.5 * load(spins, (site, column)) * doubled
        for term in range(len(energy.term_values)):
            value = broadcast(energy.term_values, term)
            for entry in range(energy.term_starts[term], energy.term_starts[term + 1]):
                value *= load(spins, (energy.term_sites[entry], column))
            total -= value
        store(out, column, total)
