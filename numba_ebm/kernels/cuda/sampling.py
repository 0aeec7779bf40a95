"""Metropolis chains and Monte Carlo sums, with one configuration a thread.

Configurations lie along the last axis, so loads coalesce and all threads of a warp read the same
parameter. Random numbers are counted as on the CPU.
"""

import math
from typing import Any, NamedTuple

from numba_ebm.kernels.arrays import Array, EnergyArrays, Probe, SiteTerms
from numba_ebm.kernels.cuda.toolkit import HALF, ONE, TWO, ZERO, cuda, exp, gpu_kernel, on_gpu, tanh
from numba_ebm.kernels.formulas import PROPOSAL_PROBABILITY, uniform

WARP = 32


class Replicas(NamedTuple):
    """The state of all chains. Replica r of chain c is column ``r * chains + c``."""

    key: Any  # uint64: the random stream
    betas: Array  # (replicas,)
    spins: Array  # (N, columns)
    preactivations: Array  # (H, columns)
    energies: Array  # (columns,)
    accepted: Array  # (columns,), int64: flips
    swapped: Array  # (columns,), int64: exchanges with the next replica


@on_gpu
def _dot(matrix: Array, row: int, spins: Array, column: int) -> Any:
    total = ZERO
    for site in range(spins.shape[0]):
        total += matrix[row, site] * spins[site, column]
    return total


@on_gpu
def _energy(energy: EnergyArrays, spins: Array, column: int) -> Any:
    total = ZERO
    for site in range(spins.shape[0]):
        field = energy.fields[site] + HALF * _dot(energy.couplings, site, spins, column)
        total -= spins[site, column] * field
    for unit in range(len(energy.biases)):
        z = energy.biases[unit] + _dot(energy.weights, unit, spins, column)
        total += energy.readout[unit] * tanh(z)
    for term in range(len(energy.term_values)):
        value = energy.term_values[term]
        for at in range(energy.term_starts[term], energy.term_starts[term + 1]):
            value *= spins[energy.term_sites[at], column]
        total -= value
    return total


@on_gpu
def _local_field(
    energy: EnergyArrays, terms: SiteTerms, site: int, spins: Array, column: int
) -> Any:
    field = energy.fields[site] + _dot(energy.couplings, site, spins, column)
    for term in range(terms.site_starts[site], terms.site_starts[site + 1]):
        value = terms.values[term]
        for at in range(terms.partner_starts[term], terms.partner_starts[term + 1]):
            value *= spins[terms.partners[at], column]
        field += value
    return field


@on_gpu
def _draw(state: Replicas, sweep: int, column: int, turn: int) -> Any:
    replicas = len(state.betas)
    chains = len(state.energies) // replicas
    turn += (sweep * replicas + column // chains) * (state.spins.shape[0] + 1)
    return uniform(state.key, turn * chains + column % chains)


@gpu_kernel
def sweep_replicas(
    energy: EnergyArrays, terms: SiteTerms, first: int, last: int, state: Replicas
) -> None:
    """Run sweeps number ``first`` to ``last - 1``, and leave the energies up to date."""
    column, spins, z = cuda.grid(1), state.spins, state.preactivations
    if column >= len(state.energies):
        return
    beta = state.betas[column // (len(state.energies) // len(state.betas))]
    hidden, accepted = len(energy.biases), 0
    for sweep in range(first, last):
        network = ZERO
        for unit in range(hidden):  # once a sweep, so that rounding errors cannot pile up
            z[unit, column] = energy.biases[unit] + _dot(energy.weights, unit, spins, column)
            network += energy.readout[unit] * tanh(z[unit, column])
        for site in range(spins.shape[0]):
            change, flipped_network = -TWO * spins[site, column], ZERO
            for unit in range(hidden):
                moved = z[unit, column] + change * energy.weights[unit, site]
                flipped_network += energy.readout[unit] * tanh(moved)
            field = _local_field(energy, terms, site, spins, column)
            rise = beta * (flipped_network - network - change * field)
            allowance = -math.log(_draw(state, sweep, column, site) / PROPOSAL_PROBABILITY)
            if allowance > ZERO and rise < allowance:
                spins[site, column] += change
                network, accepted = flipped_network, accepted + 1
                for unit in range(hidden):
                    z[unit, column] += change * energy.weights[unit, site]
    state.accepted[column] += accepted
    state.energies[column] = _energy(energy, spins, column)


@gpu_kernel
def exchange_replicas(sweep: int, state: Replicas) -> None:
    """Offer a swap to the even neighbouring pairs after an even sweep, and else to the odd."""
    cold, spins, energies = cuda.grid(1), state.spins, state.energies
    chains = len(energies) // len(state.betas)
    replica, warm = cold // chains, cold + chains
    if warm >= len(energies) or replica % 2 != sweep % 2:
        return
    gain = (energies[cold] - energies[warm]) * (state.betas[replica] - state.betas[replica + 1])
    if _draw(state, sweep, cold, spins.shape[0]) < exp(gain):
        energies[cold], energies[warm] = energies[warm], energies[cold]
        for site in range(spins.shape[0]):
            spins[site, cold], spins[site, warm] = spins[site, warm], spins[site, cold]
        state.swapped[cold] += 1


@gpu_kernel
def draw_reference_samples(
    energy: EnergyArrays, probe: Probe, first: int, count: int, features: Array, energies: Array
) -> None:
    """Set E - offset, and the features (s - m) / (1 - m²), of samples from number ``first`` on."""
    column, n_spins = cuda.grid(1), len(probe.means)
    if column >= count:
        return
    for site in range(n_spins):
        draw = uniform(probe.key, (first + column) * n_spins + site)
        features[site, column] = -ONE if HALF * (ONE + probe.means[site]) < draw else ONE
    energies[column] = _energy(energy, features, column) - probe.offset
    for site in range(n_spins):
        mean = probe.means[site]
        features[site, column] = (features[site, column] - mean) / (ONE - mean * mean)


@gpu_kernel
def add_moment_sums(
    subsets: Array, count: int, features: Array, energies: Array, sums: Array
) -> None:
    """Add Σx and Σx² to ``sums``, of shape (2, S), with one warp for each of the S subsets."""
    subset, lane = cuda.grid(1) // WARP, cuda.grid(1) % WARP
    if subset >= len(subsets):
        return
    total = squares = ZERO
    for column in range(lane, count, WARP):
        product = energies[column]
        for at in range(subsets.shape[1]):
            if subsets[subset, at] < features.shape[0]:
                product *= features[subsets[subset, at], column]
        total += product
        squares += product * product
    cuda.atomic.add(sums, (0, subset), total)
    cuda.atomic.add(sums, (1, subset), squares)
