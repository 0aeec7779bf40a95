"""Metropolis sweeps and replica exchanges, with one chain in each SIMD lane.

A group is LANES chains; each chain has one replica at each inverse temperature. A flip costs
only its own energy change: one row of couplings, the site's terms, and one pass over the hidden
units, whose preactivations are updated in place.
"""

from typing import NamedTuple

from numba import prange

from numba_ebm.kernels.arrays import Array, EnergyArrays, SiteTerms
from numba_ebm.kernels.cpu.lane_energy import network_energy, set_affine, set_energies
from numba_ebm.kernels.cpu.simd import Vector, broadcast, load, splat, store, where_less
from numba_ebm.kernels.cpu.vector_math import add_to, exp, tanh
from numba_ebm.kernels.formulas import PROPOSAL_PROBABILITY, uniform
from numba_ebm.kernels.jit import helper, inlined, parallel_kernel


class Groups(NamedTuple):
    """The state and scratch space of all chains. The first axis counts groups, the last lanes."""

    keys: Array  # (groups, LANES), uint64: each chain's random stream
    spins: Array  # (groups, replicas, sites, LANES)
    energies: Array  # (groups, replicas, LANES)
    accepted: Array  # (groups, LANES): flips of the first replica
    swapped: Array  # (groups, replicas, LANES): exchanges with the next replica
    scratch: Array  # (groups, sites, LANES): random numbers, or local fields
    preactivations: Array  # (groups, units, LANES)


@inlined
def _local_field(energy: EnergyArrays, terms: SiteTerms, spins: Array, site: int) -> Vector:
    row = energy.couplings[site]
    sum0 = broadcast(energy.fields, site)
    sum1 = sum2 = sum3 = splat(0.0)
    for other in range(0, len(spins), 4):
        sum0 += broadcast(row, other) * load(spins, (other, 0))
        sum1 += broadcast(row, other + 1) * load(spins, (other + 1, 0))
        sum2 += broadcast(row, other + 2) * load(spins, (other + 2, 0))
        sum3 += broadcast(row, other + 3) * load(spins, (other + 3, 0))
    field = splat(0.0)
    for entry in range(terms.site_starts[site], terms.site_starts[site + 1]):
        value = broadcast(terms.values, entry)
        for partner in range(terms.partner_starts[entry], terms.partner_starts[entry + 1]):
            value *= load(spins, (terms.partners[partner], 0))
        field += value
    return (sum0 + sum1) + (sum2 + sum3) + field


@helper
def _sweep(
    energy: EnergyArrays, terms: SiteTerms, beta: float, uniforms: Array, spins: Array, z: Array
) -> Vector:
    """Offer each spin a flip, in order. Returns how many each lane took."""
    # Recomputing z once a sweep keeps rounding errors from piling up.
    set_affine(energy.weights, energy.biases, spins, z)
    network, accepted = network_energy(energy.readout, z, 0), splat(0.0)
    for site in range(len(terms.site_starts) - 1):
        spin = load(spins, (site, 0))
        flipped_network = splat(0.0)
        for unit in range(len(z)):
            moved = load(z, (unit, 0)) - 2.0 * spin * broadcast(energy.weights, (unit, site))
            flipped_network += broadcast(energy.readout, unit) * tanh(moved)
        change = 2.0 * spin * _local_field(energy, terms, spins, site) + (flipped_network - network)

        draw = load(uniforms, (site, 0)) * (1 / PROPOSAL_PROBABILITY)
        flip = where_less(draw, exp(change * -beta), where_less(draw, 1.0, 1.0, 0.0), 0.0)
        spin_change = -2.0 * spin * flip
        store(spins, (site, 0), spin + spin_change)
        accepted += flip
        network = where_less(0.0, flip, flipped_network, network)
        for unit in range(len(z)):
            add_to(z, (unit, 0), spin_change * broadcast(energy.weights, (unit, site)))
    return accepted


@helper
def _draw(keys: Array, first_counter: int, out: Array) -> None:
    for row in range(len(out)):
        for lane in range(len(keys)):
            out[row, lane] = uniform(keys[lane], first_counter + row)


@helper
def _exchange(betas: Array, colder: int, draw: Vector, spins: Array, energies: Array) -> Vector:
    """Offer replicas ``colder`` and ``colder + 1`` a swap. Returns 1 in the lanes that took it."""
    cold, warm = load(energies, (colder, 0)), load(energies, (colder + 1, 0))
    swap = where_less(draw, exp((cold - warm) * (betas[colder] - betas[colder + 1])), 1.0, 0.0)
    store(energies, (colder, 0), where_less(0.0, swap, warm, cold))
    store(energies, (colder + 1, 0), where_less(0.0, swap, cold, warm))
    for site in range(spins.shape[1]):
        cold, warm = load(spins, (colder, site, 0)), load(spins, (colder + 1, site, 0))
        store(spins, (colder, site, 0), where_less(0.0, swap, warm, cold))
        store(spins, (colder + 1, site, 0), where_less(0.0, swap, cold, warm))
    return swap


@helper
def _advance_group(
    energy: EnergyArrays, terms: SiteTerms, betas: Array, sweeps: range, groups: Groups, group: int
) -> None:
    keys, spins, energies = groups.keys[group], groups.spins[group], groups.energies[group]
    scratch, z = groups.scratch[group], groups.preactivations[group]
    n_spins, replicas = len(terms.site_starts) - 1, len(betas)
    for sweep in sweeps:
        for replica in range(replicas):
            _draw(keys, (sweep * replicas + replica) * (n_spins + 1), scratch)
            accepted = _sweep(energy, terms, betas[replica], scratch, spins[replica], z)
            if replica == 0:
                add_to(groups.accepted, (group, 0), accepted)
            if replicas > 1 or sweep == sweeps.stop - 1:
                set_energies(energy, spins[replica], scratch, z, energies[replica])
        # Alternating even and odd pairs carries a replica along the ladder without backtracking.
        for colder in range(sweep % 2, replicas - 1, 2):
            _draw(keys, (sweep * replicas + colder) * (n_spins + 1) + n_spins, scratch[:1])
            swap = _exchange(betas, colder, load(scratch, (0, 0)), spins, energies)
            add_to(groups.swapped, (group, colder, 0), swap)


@parallel_kernel
def advance_chains(
    energy: EnergyArrays, terms: SiteTerms, betas: Array, first: int, last: int, groups: Groups
) -> None:
    """Run sweeps number ``first`` to ``last - 1``, and leave the energies up to date."""
    for group in prange(len(groups.keys)):
        _advance_group(energy, terms, betas, range(first, last), groups, group)
