"""The loss and its gradient over a batch.

Each part of the energy adds its share to a tile of flip energies; the loss turns those into
slopes; each part then takes its gradient from the slopes.
"""

from numba import prange

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.matmul import add_product, drain_rows, fill_rows
from numba_ebm.kernels.cpu.network import (
    Steep,
    backward_four_sites,
    finish_panel,
    forward_four_sites,
    start_panel,
)
from numba_ebm.kernels.cpu.simd import LANES, Vector, broadcast, lane_sum, load, splat, store
from numba_ebm.kernels.cpu.sparse_terms import add_term_flips, add_term_gradient
from numba_ebm.kernels.cpu.vector_math import site_loss
from numba_ebm.kernels.cpu.workspace import Sums, Tables, Tile
from numba_ebm.kernels.jit import helper, inlined, parallel_kernel


@helper
def _load_tile(data: Array, weights: Array, rows: Array, width: int, tile: Tile) -> None:
    n_spins = data.shape[1]
    whole_vectors = n_spins - n_spins % LANES
    for sample in range(len(rows)):
        row = rows[sample]
        tile.sample_weights[sample] = weights[row]
        for site in range(0, whole_vectors, LANES):
            store(tile.spins, (sample, site), load(data, (row, site)))
        for site in range(whole_vectors, n_spins):
            tile.spins[sample, site] = data[row, site]
        for site in range(n_spins if width else 0):
            tile.factor_starts[sample, site] = (2 * site + (data[row, site] > 0)) * width
    for sample in range(len(rows), len(tile.spins)):
        tile.sample_weights[sample] = 0


@helper
def _set_pairwise_flips(tables: Tables, tile: Tile) -> None:
    fill_rows(tables.fields, tile.flips)
    add_product(tile.spins, tables.couplings, tile.flips)
    for sample in range(len(tile.spins)):
        for site in range(0, tile.flips.shape[1], LANES):
            at = (sample, site)
            store(tile.flips, at, 2.0 * load(tile.spins, at) * load(tile.flips, at))


@inlined
def _set_slopes(tile: Tile, sample: int, block: int, screening: bool) -> Vector:
    """Differentiate the loss of LANES sites by their flip energies, and return that loss."""
    at = (sample, block)
    spin = load(tile.spins, at)
    weight = broadcast(tile.sample_weights, sample) * spin * spin  # zero in the padding
    loss, derivative = site_loss(load(tile.flips, at), screening)
    store(tile.slopes, at, weight * derivative)
    store(tile.field_slopes, at, 2.0 * spin * weight * derivative)
    return weight * loss


@helper
def _sweep(
    tables: Tables, panel: int, steep: Steep, last: bool, backward: bool, tile: Tile, sums: Sums
) -> None:
    """Pass forward through a panel; if it is the ``last``, take the loss; then pass backward."""
    network_sites = tables.weights.shape[1] if tables.weights.size else 0
    for block in range(0, tile.spins.shape[1], LANES):
        stop = min(block + LANES, network_sites)
        losses = splat(0.0)
        for sample in range(len(tile.spins)):
            for site in range(block, stop, 4):
                forward_four_sites(tables, panel, steep, tile, sample, site)
            if last:
                losses += _set_slopes(tile, sample, block, tables.screening)
            for site in range(block, stop if backward else 0, 4):
                backward_four_sites(tile, sample, site, sums.weights[panel])
        sums.loss[0] += lane_sum(losses)


@helper
def _select_worker(tiles: Tile, sums: Sums, worker: int) -> tuple[Tile, Sums]:
    t, s, k = tiles, sums, worker * (len(sums.fields) // len(sums.loss))
    return (
        Tile(t[0][k], t[1][k], t[2][k], t[3][k], t[4][k], t[5][k],
             t[6][k], t[7][k], t[8][k], t[9][k], t[10][k], t[11][k]),
        Sums(s[0][worker], s[1][k], s[2][k], s[3][k], s[4][k], s[5][k], s[6][k]),
    )  # fmt: skip


@helper
def _add_rows(
    data: Array,
    weights: Array,
    rows: Array,
    tables: Tables,
    steep: Steep,
    backward: bool,
    tiles: Tile,
    all_sums: Sums,
    worker: int,
) -> None:
    tile, sums = _select_worker(tiles, all_sums, worker)
    panels, width = tables.biases.shape
    for first in range(0, len(rows), len(tile.spins)):
        _load_tile(data, weights, rows[first : first + len(tile.spins)], width, tile)
        _set_pairwise_flips(tables, tile)
        if len(tables.terms):
            add_term_flips(tables, tile)
        for panel in range(panels if width else 0):
            start_panel(tables, panel, steep, tile)
        # Slopes exist only once the last panel has gone forward. That panel goes backward in the
        # same sweep; the others come round again, and recompute their reciprocals.
        for turn in range(2 * panels - 1 if backward else panels):
            goes_backward = backward and turn >= panels - 1
            _sweep(tables, turn % panels, steep, turn == panels - 1, goes_backward, tile, sums)
            if goes_backward and width:
                finish_panel(turn % panels, steep, tile, sums)
        if backward:
            add_product(tile.spins.T, tile.field_slopes, sums.couplings)
            drain_rows(tile.field_slopes, sums.fields)
            if len(tables.terms):
                add_term_gradient(tables, tile, sums)


@parallel_kernel
def add_loss_and_gradient(
    data: Array,
    weights: Array,
    rows: Array,
    tables: Tables,
    steep: Steep,
    backward: bool,
    tiles: Tile,
    sums: Sums,
) -> None:
    """Add to each worker's sums its share of ``data[rows]``, weighted by ``weights[rows]``."""
    workers, tile_length = len(sums.loss), tiles.spins.shape[1]
    share = -(-len(rows) // (workers * tile_length)) * tile_length
    for worker in prange(workers):
        mine = rows[worker * share : (worker + 1) * share]
        _add_rows(data, weights, mine, tables, steep, backward, tiles, sums, worker)
