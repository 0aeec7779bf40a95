"""Metropolis sweeps and replica exchanges, with one chain in each SIMD lane.

A group is LANES chains; each chain has one replica at each inverse temperature. A flip costs
only its own energy change: one row of couplings, the site's terms, and one pass over the hidden
units, whose preactivations are updated in place.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import prange

from numba_ebm.kernels.arrays import Array, EnergyArrays, SiteTerms
from numba_ebm.kernels.cpu.lane_energy import network_energy, set_affine, set_energies
from numba_ebm.kernels.cpu.simd import LANES, Vector, broadcast, load, splat, store, where_less
from numba_ebm.kernels.cpu.vector_math import add_to, exp, log, tanh
from numba_ebm.kernels.formulas import PROPOSAL_PROBABILITY, uniform
from numba_ebm.kernels.jit import helper, inlined, parallel_kernel

_LANE_BITS = LANES.bit_length() - 1
_BLOCK = 8  # sites whose pairwise fields are computed together, as one matrix product


class Groups(NamedTuple):
    """The state and scratch space of all chains. The first axis counts groups, the last lanes."""

    key: Any  # uint64: the random stream
    n_chains: int  # without the spare lanes of the last group
    spins: Array  # (groups, replicas, sites, LANES)
    energies: Array  # (groups, replicas, LANES)
    accepted: Array  # (groups, LANES): flips of the first replica
    swapped: Array  # (groups, replicas, LANES): exchanges with the next replica
    held: Array  # (groups, N * LANES): 1 where a spin may not flip
    draws: Array  # like held
    local_fields: Array  # (groups, sites, LANES)
    preactivations: Array  # (groups, units, LANES)


@inlined
def _term_field(terms: SiteTerms, spins: Array, site: int) -> Vector:
    field = splat(0.0)
    for entry in range(terms.site_starts[site], terms.site_starts[site + 1]):
        value = broadcast(terms.values, entry)
        for partner in range(terms.partner_starts[entry], terms.partner_starts[entry + 1]):
            value *= load(spins, (terms.partners[partner], 0))
        field += value
    return field


@inlined
def _flipped_network(energy: EnergyArrays, z: Array, site: int, spin: Vector) -> Vector:
    total = splat(0.0)
    for unit in range(len(z)):
        moved = load(z, (unit, 0)) - 2.0 * spin * broadcast(energy.weights, (unit, site))
        total += broadcast(energy.readout, unit) * tanh(moved)
    return total


@helper
def _sweep(
    energy: EnergyArrays, terms: SiteTerms, beta: float, spins: Array, groups: Groups, group: int
) -> Vector:
    """Offer each spin a flip, in order. Returns how many each lane took."""
    draws, fields, z = groups.draws[group], groups.local_fields[group], groups.preactivations[group]
    n_spins = len(terms.site_starts) - 1
    # Taking logarithms ahead keeps the exponential off the path from one flip to the next. A
    # negative allowance is a hold.
    for at in range(0, len(draws), LANES):
        draw = load(draws, at) + load(groups.held, (group, at))
        store(draws, at, 0.0 - log(draw * (1 / PROPOSAL_PROBABILITY)))
    # Recomputing z once a sweep keeps rounding errors from piling up.
    set_affine(energy.weights, energy.biases, spins, z)
    network, accepted = network_energy(energy.readout, z, 0), splat(0.0)
    for first in range(0, n_spins, _BLOCK):
        last = min(first + _BLOCK, len(spins))
        set_affine(energy.couplings[first:last], energy.fields[first:], spins, fields[first:last])
        for site in range(first, min(last, n_spins)):
            spin, allowance = load(spins, (site, 0)), load(draws, site * LANES)
            field = load(fields, (site, 0)) + _term_field(terms, spins, site)
            flipped_network = _flipped_network(energy, z, site, spin)
            rise = (2.0 * beta * spin) * field + beta * (flipped_network - network)
            flip = where_less(rise, allowance, where_less(0.0, allowance, 1.0, 0.0), 0.0)
            spin_change = -2.0 * spin * flip
            store(spins, (site, 0), spin + spin_change)
            accepted += flip
            network = where_less(0.0, flip, flipped_network, network)
            for later in range(site + 1, last):
                add_to(fields, (later, 0), spin_change * broadcast(energy.couplings, (site, later)))
            for unit in range(len(z)):
                add_to(z, (unit, 0), spin_change * broadcast(energy.weights, (unit, site)))
    return accepted


@helper
def _draw(groups: Groups, group: int, first_turn: int, out: Array) -> None:
    """The group's uniform numbers for consecutive turns. One flat loop lets LLVM vectorise."""
    first = first_turn * groups.n_chains + group * LANES
    for at in range(len(out)):
        out[at] = uniform(
            groups.key, first + (at >> _LANE_BITS) * groups.n_chains + (at & (LANES - 1))
        )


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
    energy: EnergyArrays, terms: SiteTerms, betas: Array, sweeps: range, groups: Groups, group: Any
) -> None:
    spins, energies = groups.spins[group], groups.energies[group]
    draws, fields, z = groups.draws[group], groups.local_fields[group], groups.preactivations[group]
    n_spins, replicas = len(terms.site_starts) - 1, len(betas)
    for sweep in sweeps:
        for replica in range(replicas):
            _draw(groups, group, (sweep * replicas + replica) * (n_spins + 1), draws)
            accepted = _sweep(energy, terms, betas[replica], spins[replica], groups, group)
            if replica == 0:
                add_to(groups.accepted, (group, 0), accepted)
            if replicas > 1 or sweep == sweeps.stop - 1:
                set_energies(energy, spins[replica], fields, z, energies[replica])
        # Alternating even and odd pairs carries a replica along the ladder without backtracking.
        for colder in range(sweep % 2, replicas - 1, 2):
            _draw(
                groups, group, (sweep * replicas + colder) * (n_spins + 1) + n_spins, draws[:LANES]
            )
            swap = _exchange(betas, colder, load(draws, 0), spins, energies)
            add_to(groups.swapped, (group, colder, 0), swap)


@parallel_kernel
def advance_chains(
    energy: EnergyArrays, terms: SiteTerms, betas: Array, first: int, last: int, groups: Groups
) -> None:
    """Run sweeps number ``first`` to ``last - 1``, and leave the energies up to date."""
    for group in prange(len(groups.spins)):
        _advance_group(energy, terms, betas, range(first, last), groups, np.int64(group))
