"""The padded, aligned arrays in which the CPU's training step works.

A batch is cut into tiles of samples, and the network into panels of hidden units, so that the
inner loops stay in cache at any size. Padding holds zeros and contributes nothing. A model
without a network has one panel of no width.
"""

import math
from typing import NamedTuple

import numpy as np

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.simd import LANES, aligned_zeros, round_up
from numba_ebm.kernels.terms import IndexSet, incidence

PANEL_WIDTH = 128


class Tables(NamedTuple):
    """The parameters as the inner loops read them, rebuilt at every step."""

    fields: Array  # (sites,)
    couplings: Array  # (sites, sites), or no rows without a pairwise part
    weights: Array  # (panels, sites, width)
    biases: Array  # (panels, width)
    readout: Array  # (panels, width)
    terms: Array  # (terms,)
    term_sites: Array  # (terms, sites): 1 where the term holds the site
    site_terms: Array  # its transpose
    term_orders: Array  # (terms,)
    factors: Array  # (panels, sites * 2 * width): e^{-4sW} for s = -1, +1; -4sW if steep
    screening: bool  # whether the loss is exp(-Δ / 2)


class Sums(NamedTuple):
    """One worker's share of the loss, and of the gradient in the shapes of the tables."""

    loss: Array  # float64, in entry 0; the rest keeps workers off each other's cache lines
    fields: Array
    couplings: Array  # not yet symmetric
    weights: Array  # short of the factor 4v
    biases: Array  # short of the factor 4v
    readout: Array  # short of the factor -2
    terms: Array


class Tile(NamedTuple):
    """One worker's scratch space."""

    spins: Array  # (samples, sites)
    sample_weights: Array  # (samples,)
    flips: Array  # like spins: the flip energies Δ
    slopes: Array  # like spins: G, the loss's derivative by Δ
    field_slopes: Array  # like spins: 2sG, its derivative by the local field
    factor_starts: Array  # like spins, int32: where the factors that each spin selects start
    growth: Array  # (panels, samples, width): scaled e^{2z}; 2z if steep
    reciprocals: Array  # (LANES / 4, 4 * width)
    by_unit: Array  # (samples, width): the derivative by z; zero between panels
    by_readout: Array  # like by_unit; kept by sample because its terms nearly cancel
    parities: Array  # (samples, terms): twice the product of each term's spins
    by_term: Array  # like parities: scratch space


def allocate(
    n_spins: int,
    hidden: int,
    has_pairs: bool,
    terms: tuple[IndexSet, ...],
    workers: int,
    batch_size: int,
) -> tuple[Tables, Sums, Tile]:
    """The tables, and the sums and tiles of all workers, stacked along a first axis.

    ``Sums.loss`` has a row for each worker; in the other arrays, workers are evenly spaced.
    """
    sites, network_sites = round_up(n_spins, LANES), round_up(n_spins, 4)
    n_terms = round_up(len(terms), LANES)
    panels = max(1, -(-hidden // PANEL_WIDTH))
    width = round_up(-(-hidden // panels), LANES)
    # Tables that outgrow the second-level cache are fetched once a tile, so tiles are then longer.
    longest_tile = 32 if sites * (sites + 4 * hidden) < 2**18 else 128
    samples = min(longest_tile, round_up(-(-batch_size // workers), 4))
    shapes = [
        (sites,),
        (sites if has_pairs else 0, sites),
        (panels, network_sites, width),
        (panels, width),
        (panels, width),
        (n_terms,),
    ]
    # Unused slots between workers keep prefetchers from pulling a neighbour's cache lines away.
    # They are never touched, and so take no memory; large arrays need none.
    slots = workers * min(max(2**18 // max(map(math.prod, shapes)), 1), 16)
    factors = aligned_zeros(panels, network_sites * 2 * width)
    held = incidence(terms, n_terms, sites)
    term_tables = (held, held.T.copy(), held.sum(axis=1))
    tables = Tables._make([*(aligned_zeros(*s) for s in shapes), *term_tables, factors, False])
    sums = Sums(np.zeros((workers, 512)), *(aligned_zeros(slots, *shape) for shape in shapes))
    tiles = Tile(
        spins=aligned_zeros(slots, samples, sites),
        sample_weights=aligned_zeros(slots, samples),
        flips=aligned_zeros(slots, samples, sites),
        slopes=aligned_zeros(slots, samples, sites),
        field_slopes=aligned_zeros(slots, samples, sites),
        factor_starts=np.zeros((slots, samples, sites), np.int32),
        growth=aligned_zeros(slots, panels, samples, width),
        reciprocals=aligned_zeros(slots, LANES // 4, 4 * width),
        by_unit=aligned_zeros(slots, samples, width),
        by_readout=aligned_zeros(slots, samples, width),
        parities=aligned_zeros(slots, samples, n_terms),
        by_term=aligned_zeros(slots, samples, n_terms),
    )
    return tables, sums, tiles
