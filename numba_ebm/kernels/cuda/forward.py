"""A batch's preactivations, flip energies and loss."""

import math
from typing import Any

import numpy as np

from numba_ebm.kernels.arrays import Array, Offsets
from numba_ebm.kernels.cuda.tiles import (
    ABSORBED,
    PADDED,
    PARAMETERS,
    TILE,
    block_position,
    entry,
    growth_of,
    set_flipped_reciprocals,
)
from numba_ebm.kernels.cuda.toolkit import (
    HALF,
    ONE,
    TWO,
    ZERO,
    cuda,
    exp,
    falling_logistic,
    gpu_kernel,
    on_gpu,
)
from numba_ebm.kernels.formulas import pair_index

UNITS_PER_BLOCK = TILE * TILE
WEIGHT, LOSS = range(2)  # the rows of ``by_row``
_SMALL_DECAY = np.float32(0.03)
_THIRD = np.float32(1 / 3)


@gpu_kernel
def gather_and_preactivate(
    data: Array,
    weights: Array,
    order: Array,
    first: int,
    n_rows: int,
    state: Array,
    offsets: Offsets,
    batch: Array,
    by_row: Array,
    z: Array,
) -> None:
    """Copy out rows ``order[first : first + n_rows]`` and their weights, and set z = Ws + b.

    Here a thread has one unit to itself, and a block UNITS_PER_BLOCK of them.
    """
    spins = cuda.shared.array((TILE, TILE), np.float32)
    sums = cuda.local.array(TILE, np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, part = block_position(n_rows)
    n_spins, hidden = data.shape[1], offsets.readout - offsets.biases
    unit = part * UNITS_PER_BLOCK + y * TILE + x
    row = order[first + min(top + y, n_rows - 1)]
    if part == 0 and x == 0 and top + y < n_rows:
        by_row[WEIGHT, top + y] = weights[row]
    bias = state[PARAMETERS, offsets.biases + unit] if unit < hidden else ZERO
    for k in range(TILE):
        sums[k] = bias
    for left in range(0, n_spins, TILE):
        if left + x < n_spins:
            spin = data[row, left + x]
            spins[x, y] = spin
            if part == 0 and top + y < n_rows:
                batch[top + y, left + x] = spin
        cuda.syncthreads()
        if unit < hidden:
            for site in range(min(TILE, n_spins - left)):
                weight = state[PARAMETERS, offsets.weights + (left + site) * hidden + unit]
                for k in range(TILE):
                    sums[k] += weight * spins[site, k]
        cuda.syncthreads()
    for k in range(TILE):
        if unit < hidden and top + k < n_rows:
            z[top + k, unit] = sums[k]


@on_gpu
def _add_local_field(
    batch: Array, n_rows: int, state: Array, offsets: Offsets, top: int, site: int, sums: Array
) -> None:
    """Add this thread's share of the local field: every TILE-th partner of its site."""
    spins = cuda.shared.array((TILE, TILE), np.float32)
    x, y, n_spins = cuda.threadIdx.x, cuda.threadIdx.y, batch.shape[1]
    for left in range(0, n_spins, TILE):
        partner = left + x
        spins[y, x] = entry(batch, n_rows, top + y, partner)
        cuda.syncthreads()
        if site < n_spins and partner < n_spins and partner != site:
            at = offsets.couplings + pair_index(min(site, partner), max(site, partner), n_spins)
            coupling = state[PARAMETERS, at] - state[ABSORBED, at]
            for k in range(TILE):
                sums[k] += coupling * spins[k, x]
        cuda.syncthreads()


@on_gpu
def _add_network_flips(
    z: Array,
    n_rows: int,
    state: Array,
    offsets: Offsets,
    top: int,
    site: int,
    ups: int,
    sums: Array,
) -> Any:
    """Add -2 Σ v r over this thread's units. Returns the same sum for unflipped sample ``y``."""
    z_tile = cuda.shared.array((TILE, TILE), np.float32)
    growth = cuda.shared.array((TILE, TILE), np.float32)
    flipped = cuda.local.array(TILE, np.float32)
    x, y, hidden = cuda.threadIdx.x, cuda.threadIdx.y, offsets.readout - offsets.biases
    unflipped = ZERO
    for left in range(0, hidden, TILE):
        unit = left + x
        at = offsets.weights + site * hidden + unit
        weight = state[PARAMETERS, at] if unit < hidden and at < offsets.biases else ZERO
        factor = -TWO * state[PARAMETERS, offsets.readout + unit] if unit < hidden else ZERO
        own = entry(z, n_rows, top + y, unit)
        grown = growth_of(own)
        z_tile[y, x], growth[y, x] = own, grown
        unflipped += factor / (ONE + grown)
        cuda.syncthreads()
        set_flipped_reciprocals(weight, ups, z_tile, growth, flipped)
        for k in range(TILE):
            sums[k] += factor * flipped[k]
        cuda.syncthreads()
    return unflipped


@on_gpu
def _flip_energy(batch: Array, z: Array, n_rows: int, state: Array, offsets: Offsets) -> Any:
    """Δ of the block's sample ``y`` and site ``x``. A block has TILE sites, and walks all units."""
    shares = cuda.shared.array((PADDED, TILE, PADDED), np.float32)
    sums = cuda.local.array(TILE, np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, part = block_position(n_rows)
    site = part * TILE + y
    field = state[PARAMETERS, site] if x == 0 and site < offsets.couplings else ZERO
    for k in range(TILE):
        sums[k] = field
    if offsets.weights > offsets.couplings:
        _add_local_field(batch, n_rows, state, offsets, top, site, sums)
    ups = 0
    for k in range(TILE):
        spin = entry(batch, n_rows, top + k, site)
        sums[k] *= TWO * spin
        ups |= (1 if spin > ZERO else 0) << k
    shares[TILE, y, x] = _add_network_flips(z, n_rows, state, offsets, top, site, ups, sums)
    for k in range(TILE):
        shares[k, y, x] = sums[k]
    cuda.syncthreads()
    flip = ZERO
    for lane in range(TILE):
        flip += shares[y, x, lane] - shares[TILE, y, lane]
    return flip


@gpu_kernel
def set_flip_energies(
    batch: Array, z: Array, n_rows: int, state: Array, offsets: Offsets, flips: Array
) -> None:
    flip = _flip_energy(batch, z, n_rows, state, offsets)
    top, part = block_position(n_rows)
    row, site = top + cuda.threadIdx.y, part * TILE + cuda.threadIdx.x
    if row < n_rows and site < batch.shape[1]:
        flips[row, site] = flip


@on_gpu
def _site_loss(flip: Any, screening: bool) -> tuple[Any, Any]:
    """One site's loss, and its derivative by the flip energy."""
    if screening:
        loss = exp(-HALF * flip)
        return loss, -HALF * loss
    d = exp(-abs(flip))
    # The fast logarithm's error is absolute, and would swamp the loss of a near-certain spin.
    series = d * (ONE - d * (HALF - d * (_THIRD - d * HALF * HALF)))
    loss = series if d < _SMALL_DECAY else math.log(ONE + d)
    return (loss if flip > ZERO else loss - flip), -falling_logistic(flip)


@gpu_kernel
def add_loss_and_set_slopes(
    batch: Array,
    z: Array,
    n_rows: int,
    state: Array,
    offsets: Offsets,
    screening: bool,
    scale: Any,
    slopes: Array,
    by_row: Array,
) -> None:
    """Add each row's loss to ``by_row``, and set ``scale`` times its slopes by the local fields.

    Those are 2sG, where G is the slope by Δ. As G is never positive, their sign also gives s.
    """
    losses = cuda.shared.array((TILE, PADDED), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    loss, slope = _site_loss(_flip_energy(batch, z, n_rows, state, offsets), screening)
    top, part = block_position(n_rows)
    row, site = top + y, part * TILE + x
    losses[y, x] = ZERO
    if row < n_rows and site < batch.shape[1]:
        losses[y, x] = loss
        slopes[row, site] = TWO * np.float32(batch[row, site]) * slope * scale * by_row[WEIGHT, row]
    cuda.syncthreads()
    if x == 0 and row < n_rows:
        total = ZERO
        for lane in range(TILE):
            total += losses[y, lane]
        cuda.atomic.add(by_row, (LOSS, row), by_row[WEIGHT, row] * total)
