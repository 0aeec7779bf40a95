"""Sums for the Monte Carlo estimate of Fourier coefficients, with one sample in each SIMD lane."""

from typing import NamedTuple

from numba import prange

from numba_ebm.kernels.arrays import Array, EnergyArrays, Probe
from numba_ebm.kernels.cpu.lane_energy import set_energies
from numba_ebm.kernels.cpu.simd import LANES, lane_sum, load, splat, store, where_less
from numba_ebm.kernels.formulas import uniform
from numba_ebm.kernels.jit import helper, parallel_kernel

TILE_SAMPLES = 8 * LANES


class Scratch(NamedTuple):
    """One tile for each worker. The first axis counts workers, the last samples."""

    spins: Array  # (workers, sites, samples)
    features: Array  # (workers, N + 1, samples): (s - m) / (1 - m²), then a row of ones
    local_fields: Array  # like spins
    preactivations: Array  # (workers, units, samples)
    energies: Array  # (workers, samples)


@helper
def _draw_tile(probe: Probe, first: int, spins: Array, features: Array) -> None:
    n_spins = len(probe.means)
    for site in range(n_spins):
        for sample in range(spins.shape[1]):
            spins[site, sample] = uniform(probe.key, (first + sample) * n_spins + site)
        mean = probe.means[site]
        for column in range(0, TILE_SAMPLES, LANES):
            spin = where_less((1 + mean) / 2, load(spins, (site, column)), -1.0, 1.0)
            store(spins, (site, column), spin)
            store(features, (site, column), (spin - mean) * (1 / (1 - mean * mean)))


@helper
def _add_products(subsets: Array, features: Array, energies: Array, sums: Array) -> None:
    for subset in range(len(subsets)):
        total = squares = splat(0.0)
        for column in range(0, TILE_SAMPLES, 4 * LANES):
            p0, p1 = load(energies, column), load(energies, column + LANES)
            p2, p3 = load(energies, column + 2 * LANES), load(energies, column + 3 * LANES)
            for entry in range(subsets.shape[1]):
                site = subsets[subset, entry]
                p0 *= load(features, (site, column))
                p1 *= load(features, (site, column + LANES))
                p2 *= load(features, (site, column + 2 * LANES))
                p3 *= load(features, (site, column + 3 * LANES))
            total += (p0 + p1) + (p2 + p3)
            squares += (p0 * p0 + p1 * p1) + (p2 * p2 + p3 * p3)
        sums[0, subset] += lane_sum(total)
        sums[1, subset] += lane_sum(squares)


@helper
def _add_tiles(
    energy: EnergyArrays, probe: Probe, firsts: range, scratch: Scratch, worker: int, sums: Array
) -> None:
    spins, features = scratch.spins[worker], scratch.features[worker]
    local_fields, z = scratch.local_fields[worker], scratch.preactivations[worker]
    energies = scratch.energies[worker]
    for first in firsts:
        _draw_tile(probe, first, spins, features)
        set_energies(energy, spins, local_fields, z, energies)
        for sample in range(TILE_SAMPLES):
            in_range = first + sample < firsts.stop
            energies[sample] = energies[sample] - probe.offset if in_range else 0
        _add_products(probe.subsets, features, energies, sums[worker])


@parallel_kernel
def add_moment_sums(
    energy: EnergyArrays, probe: Probe, first: int, last: int, scratch: Scratch, sums: Array
) -> None:
    """Add Σx and Σx² of samples ``first`` to ``last - 1`` to ``sums``, of shape (workers, 2, S).

    For each of S subsets, x is (E - offset) times the product of the subset's features.
    """
    workers = len(sums)
    for worker in prange(workers):
        firsts = range(first + int(worker) * TILE_SAMPLES, last, workers * TILE_SAMPLES)
        _add_tiles(energy, probe, firsts, scratch, worker, sums)
