"""The loss and gradient of categorical models, one site at a time.

A site's conditional needs only its own couplings, which fit the second-level cache, and threads
that take different sites write to different gradients. Lanes run over the site's letters for the
pairwise part, and over hidden units for the network, whose notation is that of
``kernels.formulas``. Letters count from 1; letter 0 is missing, and its rows hold zeros.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import prange

from numba_ebm.kernels.arrays import Array, Parameters
from numba_ebm.kernels.cpu.matmul import fill_zeros
from numba_ebm.kernels.cpu.network import Steep, flipped_reciprocals, unit_growth
from numba_ebm.kernels.cpu.simd import (
    LANES,
    add_four_lane_sums,
    broadcast,
    lane_sum,
    load,
    splat,
    store,
)
from numba_ebm.kernels.cpu.vector_math import add_to, exp
from numba_ebm.kernels.formulas import pair_index
from numba_ebm.kernels.jit import helper, inlined, parallel_kernel

SPACING = 32  # between workers' slots in small arrays, so that they share no cache line


class Batch(NamedTuple):
    letters: Array  # (B, L), int8
    weights: Array  # (B,), times the gradient's scale
    n_letters: int  # q
    backward: bool


class Network(NamedTuple):
    """Units are padded to a multiple of LANES, and letters to a multiple of four."""

    weights: Array  # (L, 1 + letters, units)
    factors: Array  # like weights: e^{2W}; 2W if steep
    readout: Array  # (units,)
    preactivations: Array  # (B, units)
    by_weight: Array  # like weights: through a site's own letters; short of the factor -4v
    by_preactivation: Array  # (workers, B, units): likewise short
    by_readout: Array  # (workers * SPACING, units): short of the factor 2


class Scratch(NamedTuple):
    """One worker's. A row holds the current site's letters, padded to a multiple of LANES."""

    table: Array  # (sites * (1 + q) + 1, row): for each letter of each other site; last, the fields
    sums: Array  # like table: its gradient
    starts: Array  # (sites,), int32: where one sample's rows start
    logits: Array  # (row,); then the loss's derivatives by them
    reciprocals: Array  # (letters + 1, units); last, the growth without the site


@helper
def _pack_site(parameters: Parameters, site: int, n_sites: int, q: int, table: Array) -> None:
    fill_zeros(table)
    for other in range(n_sites if len(parameters.couplings) else 0):
        if other != site:
            block = parameters.couplings[
                pair_index(min(site, other), max(site, other), n_sites) * q * q :
            ]
            own_step, other_step = (q, 1) if site < other else (1, q)
            for theirs in range(q):
                for own in range(q):
                    table[other * (q + 1) + theirs + 1, own] = block[
                        own * own_step + theirs * other_step
                    ]
    for own in range(table.shape[1]):
        field = parameters.fields[site * q + own] if len(parameters.fields) and own < q else 0
        table[len(table) - 1, own] = field if own < q else -1e30


@helper
def _unpack_site(
    sums: Array, site: int, n_sites: int, q: int, gradient: Parameters, mirror: Array
) -> None:
    """A pair's later site adds to ``mirror``, because its earlier one may be another thread's."""
    for other in range(n_sites if len(gradient.couplings) else 0):
        if other != site:
            target = gradient.couplings if site < other else mirror
            block = target[pair_index(min(site, other), max(site, other), n_sites) * q * q :]
            own_step, other_step = (q, 1) if site < other else (1, q)
            for theirs in range(q):
                for own in range(q):
                    block[own * own_step + theirs * other_step] += sums[
                        other * (q + 1) + theirs + 1, own
                    ]
    for own in range(q if len(gradient.fields) else 0):
        gradient.fields[site * q + own] += sums[len(sums) - 1, own]


@inlined
def _set_pairwise_logits(scratch: Scratch) -> None:
    table, starts = scratch.table, scratch.starts
    for column in range(0, len(scratch.logits), LANES):
        a, b = load(table, (len(table) - 1, column)), splat(0.0)
        c = d = b
        for site in range(0, len(starts), 4):
            a += load(table, (0, starts[site] + column))
            b += load(table, (0, starts[site + 1] + column))
            c += load(table, (0, starts[site + 2] + column))
            d += load(table, (0, starts[site + 3] + column))
        store(scratch.logits, column, (a + b) + (c + d))


@inlined
def _add_pairwise_sums(scratch: Scratch) -> None:
    sums, starts = scratch.sums, scratch.starts
    for column in range(0, len(scratch.logits), LANES):
        slopes = load(scratch.logits, column)
        add_to(sums, (len(sums) - 1, column), slopes)
        for site in range(0, len(starts), 4):
            a, b, c, d = starts[site], starts[site + 1], starts[site + 2], starts[site + 3]
            add_to(sums, (0, a + column), slopes)
            add_to(sums, (0, b + column), slopes)
            add_to(sums, (0, c + column), slopes)
            add_to(sums, (0, d + column), slopes)


@inlined
def _softmax_slopes(logits: Array, q: int, own: Any, weight: float) -> float:
    """Turn logits into the weighted derivatives of -log p(own), and return that loss."""
    top, total = logits[0], splat(0.0)
    for letter in range(1, q):
        top = max(top, logits[letter])
    shortfall = top - logits[own]
    for column in range(0, len(logits), LANES):
        store(logits, column, exp(load(logits, column) - top))
        total += load(logits, column)
    norm = lane_sum(total)
    for column in range(0, len(logits), LANES):
        store(logits, column, load(logits, column) * (weight / norm))
    logits[own] -= weight
    return weight * (math.log(norm) + shortfall)


@helper
def _add_network_logits(
    network: Network, steep: Steep, site: int, sample: int, own: Any, scratch: Scratch
) -> None:
    kept, factors = scratch.reciprocals, network.factors[site]
    growth = kept[len(kept) - 1]
    for unit in range(0, len(growth), LANES):
        without = load(network.preactivations, (sample, unit)) - load(
            network.weights, (site, own, unit)
        )
        store(growth, unit, unit_growth(without, steep))
    for letter in range(0, len(kept) - 1, 4):
        sum0 = sum1 = sum2 = sum3 = splat(0.0)
        for unit in range(0, len(growth), LANES):
            selected = (
                load(factors, (letter + 1, unit)),
                load(factors, (letter + 2, unit)),
                load(factors, (letter + 3, unit)),
                load(factors, (letter + 4, unit)),
            )
            r0, r1, r2, r3 = flipped_reciprocals(load(growth, unit), selected, steep)
            store(kept, (letter, unit), r0)
            store(kept, (letter + 1, unit), r1)
            store(kept, (letter + 2, unit), r2)
            store(kept, (letter + 3, unit), r3)
            v = load(network.readout, unit)
            sum0, sum1, sum2, sum3 = sum0 + v * r0, sum1 + v * r1, sum2 + v * r2, sum3 + v * r3
        add_four_lane_sums(scratch.logits, letter, 2.0, (sum0, sum1, sum2, sum3))


@helper
def _add_network_sums(
    network: Network, worker: int, site: int, sample: int, own: Any, q: int, scratch: Scratch
) -> None:
    by_weight = network.by_weight[site]
    for unit in range(0, len(network.readout), LANES):
        by_readout = by_rest = splat(0.0)
        for letter in range(q):
            r = load(scratch.reciprocals, (letter, unit))
            weighted = broadcast(scratch.logits, letter) * r
            share = weighted - weighted * r
            by_readout, by_rest = by_readout + weighted, by_rest + share
            add_to(by_weight, (letter + 1, unit), share)
        add_to(network.by_readout, (worker * SPACING, unit), by_readout)
        add_to(network.by_preactivation, (worker, sample, unit), by_rest)
        add_to(by_weight, (own, unit), 0.0 - by_rest)


@helper
def _site_loss(
    batch: Batch, network: Network, steep: Steep, worker: int, site: int, scratch: Scratch
) -> float:
    q, has_network, loss = batch.n_letters, len(network.readout) > 0, 0.0
    row_length = np.int32(len(scratch.logits))
    for sample in range(len(batch.letters)):
        own = np.int64(batch.letters[sample, site])
        if own > 0:
            for other in range(batch.letters.shape[1]):
                scratch.starts[other] = (
                    np.int32(other * (q + 1) + batch.letters[sample, other]) * row_length
                )
            _set_pairwise_logits(scratch)
            if has_network:
                _add_network_logits(network, steep, site, sample, own, scratch)
            loss += _softmax_slopes(scratch.logits, q, own - 1, batch.weights[sample])
            if batch.backward:
                _add_pairwise_sums(scratch)
                if has_network:
                    _add_network_sums(network, worker, site, sample, own, q, scratch)
    return loss


@helper
def _add_sites(
    batch: Batch,
    parameters: Parameters,
    network: Network,
    steep: Steep,
    sites: Array,
    worker: Any,
    scratches: Scratch,
    gradient: Parameters,
    mirror: Array,
) -> float:
    s, n_sites, loss = scratches, batch.letters.shape[1], 0.0
    slot = worker * SPACING
    scratch = Scratch(s[0][worker], s[1][worker], s[2][slot], s[3][slot], s[4][slot])
    for site in sites:
        _pack_site(parameters, site, n_sites, batch.n_letters, scratch.table)
        fill_zeros(scratch.sums)
        loss += _site_loss(batch, network, steep, worker, site, scratch)
        if batch.backward:
            _unpack_site(scratch.sums, site, n_sites, batch.n_letters, gradient, mirror)
    return loss


@parallel_kernel
def add_site_losses(
    batch: Batch,
    parameters: Parameters,
    network: Network,
    steep: Steep,
    sites: Array,
    scratches: Scratch,
    gradient: Parameters,
    mirror: Array,
    losses: Array,
) -> None:
    """Add the weighted loss of these sites to each worker's entry of ``losses``."""
    for worker in prange(len(losses)):
        mine = sites[worker :: len(losses)]
        losses[worker] += _add_sites(
            batch, parameters, network, steep, mine, np.int64(worker), scratches, gradient, mirror
        )
