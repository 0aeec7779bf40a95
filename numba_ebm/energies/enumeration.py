"""All 2^N states of a small system. State number k has spin i up where bit i of k is set."""

import numpy as np

from numba_ebm.data import row_blocks
from numba_ebm.energies.energy import Energy
from numba_ebm.kernels.arrays import Array

MAX_ENUMERATED_SPINS = 24


def decode_states(numbers: Array, n_spins: int) -> Array:
    octets = numbers.astype("<u4").view(np.uint8).reshape(-1, 4)
    return 2 * np.unpackbits(octets, axis=1, count=n_spins, bitorder="little").view(np.int8) - 1


def all_energies(energy: Energy) -> Array:
    n_spins = energy.n_spins
    if n_spins > MAX_ENUMERATED_SPINS:
        raise ValueError(
            f"enumeration is limited to N = {MAX_ENUMERATED_SPINS} spins, and this energy has "
            f"{n_spins}; leave method at its default"
        )
    energies = np.empty(2**n_spins)
    for rows in row_blocks(len(energies), n_spins):
        energies[rows] = energy(decode_states(np.arange(rows.start, rows.stop), n_spins))
    return energies
