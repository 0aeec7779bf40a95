"""A batch's gradient from its slopes, and the optimizer's update.

The reciprocals are recomputed, so no array of rows × N × H exists. Blocks add their samples'
share to the gradient atomically.
"""

import numpy as np

from numba_ebm.kernels.arrays import Array, Offsets, Update
from numba_ebm.kernels.cuda.tiles import (
    GRADIENT,
    L1,
    L2,
    MEAN,
    PADDED,
    PARAMETERS,
    SQUARE,
    TILE,
    block_position,
    entry,
    growth_of,
    set_flipped_reciprocals,
)
from numba_ebm.kernels.cuda.toolkit import FOUR, ONE, TWO, ZERO, cuda, gpu_kernel, on_gpu
from numba_ebm.kernels.formulas import descend, pair_index


@on_gpu
def _add_pairwise_gradient(
    batch: Array, slopes: Array, n_rows: int, state: Array, offsets: Offsets, top: int, left: int
) -> None:
    """For the pairs whose higher site lies in the tile from ``left`` on, and for those fields."""
    low_spins = cuda.shared.array((TILE, TILE), np.float32)
    low_slopes = cuda.shared.array((TILE, TILE), np.float32)
    high_spins = cuda.local.array(TILE, np.float32)
    high_slopes = cuda.local.array(TILE, np.float32)
    x, y, n_spins = cuda.threadIdx.x, cuda.threadIdx.y, batch.shape[1]
    high, total = left + x, ZERO
    for k in range(TILE):
        high_spins[k] = entry(batch, n_rows, top + k, high)
        high_slopes[k] = entry(slopes, n_rows, top + k, high)
        total += high_slopes[k]
    if y == 0 and high < offsets.couplings:
        cuda.atomic.add(state, (GRADIENT, high), total)
    for first in range(0, left + 1, TILE):
        low_spins[y, x] = entry(batch, n_rows, top + y, first + x)
        low_slopes[y, x] = entry(slopes, n_rows, top + y, first + x)
        cuda.syncthreads()
        if first + y < high < n_spins:
            total = ZERO
            for k in range(TILE):
                total += low_spins[k, y] * high_slopes[k] + low_slopes[k, y] * high_spins[k]
            at = offsets.couplings + pair_index(first + y, high, n_spins)
            cuda.atomic.add(state, (GRADIENT, at), total)
        cuda.syncthreads()


@on_gpu
def _add_flipped_gradient(
    slopes: Array,
    z: Array,
    n_rows: int,
    state: Array,
    offsets: Offsets,
    top: int,
    unit: int,
    by_z: Array,
) -> None:
    """Add the readout's gradient, and that of each weight through its own site's flip.

    ``by_z`` gets this thread's sites' share of the slope by z. It uses tanh' = 4(r - r²).
    """
    z_tile = cuda.shared.array((TILE, TILE), np.float32)
    growth = cuda.shared.array((TILE, TILE), np.float32)
    slope_tile = cuda.shared.array((TILE, TILE), np.float32)
    flipped = cuda.local.array(TILE, np.float32)
    unflipped = cuda.local.array(TILE, np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    n_spins, hidden = slopes.shape[1], offsets.readout - offsets.biases
    readout = state[PARAMETERS, offsets.readout + unit] if unit < hidden else ZERO
    own = entry(z, n_rows, top + y, unit)
    z_tile[y, x], growth[y, x] = own, growth_of(own)
    cuda.syncthreads()
    for k in range(TILE):
        unflipped[k], by_z[k] = ONE / (ONE + growth[k, x]), ZERO
    by_readout = ZERO
    for first in range(0, n_spins, TILE):
        slope_tile[y, x] = entry(slopes, n_rows, top + y, first + x)
        cuda.syncthreads()
        if first + y < n_spins and unit < hidden:
            ups, by_weight, at = 0, ZERO, offsets.weights + (first + y) * hidden + unit
            for k in range(TILE):
                ups |= (1 if slope_tile[k, y] < ZERO else 0) << k
            set_flipped_reciprocals(state[PARAMETERS, at], ups, z_tile, growth, flipped)
            for k in range(TILE):
                r, slope = flipped[k], slope_tile[k, y]
                change = abs(slope) * (r - unflipped[k])  # -2G times the change of r
                by_readout += change
                by_z[k] += change * (r + unflipped[k] - ONE)
                by_weight += slope * (r * r - r)
            cuda.atomic.add(state, (GRADIENT, at), FOUR * readout * by_weight)
        cuda.syncthreads()
    for k in range(TILE):
        by_z[k] *= TWO * readout
    if y < n_spins and unit < hidden:
        cuda.atomic.add(state, (GRADIENT, offsets.readout + unit), by_readout)


@on_gpu
def _add_first_layer_gradient(
    batch: Array, n_rows: int, state: Array, offsets: Offsets, top: int, unit: int, by_z: Array
) -> None:
    """Sum the threads' shares of the slope by z, and pass it on to weights and biases."""
    shares = cuda.shared.array((TILE, TILE, PADDED), np.float32)
    tile = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    n_spins, hidden = batch.shape[1], offsets.readout - offsets.biases
    for k in range(TILE):
        shares[k, y, x] = by_z[k]
    cuda.syncthreads()
    total = ZERO
    for lane in range(TILE):
        total += shares[y, lane, x]
    tile[y, x] = total
    cuda.syncthreads()
    total = ZERO
    for k in range(TILE):
        by_z[k] = tile[k, x]
        total += by_z[k]
    if y == 0 and unit < hidden:
        cuda.atomic.add(state, (GRADIENT, offsets.biases + unit), total)
    for first in range(0, n_spins, TILE):
        cuda.syncthreads()
        tile[y, x] = entry(batch, n_rows, top + y, first + x)
        cuda.syncthreads()
        if first + y < n_spins and unit < hidden:
            total = ZERO
            for k in range(TILE):
                total += tile[k, y] * by_z[k]
            cuda.atomic.add(state, (GRADIENT, offsets.weights + (first + y) * hidden + unit), total)


@gpu_kernel
def add_gradient(
    batch: Array, z: Array, n_rows: int, state: Array, offsets: Offsets, slopes: Array
) -> None:
    """A tile of samples has one block for every TILE units, then one for every TILE sites."""
    by_z = cuda.local.array(TILE, np.float32)
    top, part = block_position(n_rows)
    unit_tiles = (offsets.readout - offsets.biases + TILE - 1) // TILE
    if part < unit_tiles:
        unit = part * TILE + cuda.threadIdx.x
        _add_flipped_gradient(slopes, z, n_rows, state, offsets, top, unit, by_z)
        _add_first_layer_gradient(batch, n_rows, state, offsets, top, unit, by_z)
    else:
        left = (part - unit_tiles) * TILE
        _add_pairwise_gradient(batch, slopes, n_rows, state, offsets, top, left)


@gpu_kernel
def apply_update(state: Array, step: Update) -> None:
    """Move every parameter, and zero the gradient for the next batch."""
    i = cuda.grid(1)
    if i < state.shape[1]:
        state[PARAMETERS, i], state[MEAN, i], state[SQUARE, i] = descend(
            state[PARAMETERS, i],
            state[GRADIENT, i],
            state[MEAN, i],
            state[SQUARE, i],
            state[L2, i],
            state[L1, i],
            step,
        )
        state[GRADIENT, i] = ZERO
