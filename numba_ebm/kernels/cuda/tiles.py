"""What the forward and backward passes share.

A block is TILE × TILE threads and owns TILE samples. ``x`` runs over hidden units, which lie
side by side in memory, and ``y`` over sites. Each thread loads one entry of a shared tile, then
keeps one (site, unit) weight in registers while it walks the tile's samples.
"""

import math
from typing import Any

import numpy as np

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cuda.toolkit import (
    FOUR,
    ONE,
    TWO,
    ZERO,
    clip,
    cuda,
    falling_logistic,
    on_gpu,
)
from numba_ebm.kernels.formulas import PREACTIVATION_LIMIT, WEIGHT_LIMIT

TILE = 16
PADDED = TILE + 1  # a row length that spreads a column over all banks of shared memory

# The rows of the one array that holds all trained state: ``OptimizerState``, then one more.
PARAMETERS, GRADIENT, MEAN, SQUARE, L2, L1, ABSORBED = range(7)


@on_gpu
def block_position(n_rows: int) -> tuple[int, int]:
    """This block's first sample, and its number among the blocks that share those samples."""
    row_tiles = (n_rows + TILE - 1) // TILE
    return cuda.blockIdx.x % row_tiles * TILE, cuda.blockIdx.x // row_tiles


@on_gpu
def entry(matrix: Array, n_rows: int, row: int, column: int) -> Any:
    """``matrix[row, column]``, or zero in the padding."""
    return np.float32(matrix[row, column]) if row < n_rows and column < matrix.shape[1] else ZERO


@on_gpu
def growth_of(z: Any) -> Any:
    return math.exp(TWO * clip(z, PREACTIVATION_LIMIT))


@on_gpu
def set_flipped_reciprocals(weight: Any, ups: int, z: Array, growth: Array, out: Array) -> None:
    """r after one site's flip, for the tile's samples. Bit k of ``ups`` is set if spin k is up."""
    x = cuda.threadIdx.x
    if abs(weight) > WEIGHT_LIMIT:
        for k in range(TILE):
            shift = -FOUR * weight if ups >> k & 1 else FOUR * weight
            out[k] = falling_logistic(TWO * z[k, x] + shift)
    else:
        up, down = math.exp(-FOUR * weight), math.exp(FOUR * weight)
        for k in range(TILE):
            out[k] = ONE / (ONE + growth[k, x] * (up if ups >> k & 1 else down))
