"""A small float32 matrix product for use inside parallel loops, where BLAS would fight Numba."""

from typing import Any

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.simd import LANES, Vector, broadcast, load, splat, store
from numba_ebm.kernels.jit import helper, inlined

_DEPTH_BLOCK = 128  # keeps a strip of the right factor in the first-level cache


@inlined
def _load_four_rows(matrix: Array, row: int, column: int) -> Any:
    return (
        load(matrix, (row, column)),
        load(matrix, (row + 1, column)),
        load(matrix, (row + 2, column)),
        load(matrix, (row + 3, column)),
    )


@inlined
def _store_four_rows(matrix: Array, row: int, column: int, vectors: Any) -> None:
    store(matrix, (row, column), vectors[0])
    store(matrix, (row + 1, column), vectors[1])
    store(matrix, (row + 2, column), vectors[2])
    store(matrix, (row + 3, column), vectors[3])


@inlined
def _add_outer_product(sums: Any, left: Array, row: int, k: int, vector: Vector) -> Any:
    return (
        sums[0] + broadcast(left, (row, k)) * vector,
        sums[1] + broadcast(left, (row + 1, k)) * vector,
        sums[2] + broadcast(left, (row + 2, k)) * vector,
        sums[3] + broadcast(left, (row + 3, k)) * vector,
    )


@helper
def add_product(left: Array, right: Array, out: Array) -> None:
    """``out += left @ right``, where ``out`` has a multiple of 4 rows and of LANES columns.

    ``left`` may be larger than the product needs, and may be a transposed view.
    """
    n_rows, n_columns = out.shape
    for first in range(0, len(right), _DEPTH_BLOCK):
        last = min(first + _DEPTH_BLOCK, len(right))
        # Two vectors at a time give the eight independent sums that hide an FMA's latency.
        for column in range(0, n_columns - LANES, 2 * LANES):
            for row in range(0, n_rows, 4):
                sums = _load_four_rows(out, row, column)
                more = _load_four_rows(out, row, column + LANES)
                for k in range(first, last):
                    sums = _add_outer_product(sums, left, row, k, load(right, (k, column)))
                    more = _add_outer_product(more, left, row, k, load(right, (k, column + LANES)))
                _store_four_rows(out, row, column, sums)
                _store_four_rows(out, row, column + LANES, more)
        if n_columns % (2 * LANES):
            column = n_columns - LANES
            for row in range(0, n_rows, 4):
                sums = _load_four_rows(out, row, column)
                for k in range(first, last):
                    sums = _add_outer_product(sums, left, row, k, load(right, (k, column)))
                _store_four_rows(out, row, column, sums)


@helper
def fill_rows(row: Array, out: Array) -> None:
    """``out[:] = row``."""
    for index in range(len(out)):
        for column in range(0, len(row), LANES):
            store(out, (index, column), load(row, column))


@helper
def fill_zeros(out: Array) -> None:
    for index in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store(out, (index, column), splat(0.0))


@helper
def drain_rows(matrix: Array, out: Array) -> None:
    """``out += matrix.sum(axis=0)``, then ``matrix[:] = 0``."""
    for row in range(len(matrix)):
        for column in range(0, len(out), LANES):
            store(out, column, load(out, column) + load(matrix, (row, column)))
            store(matrix, (row, column), splat(0.0))
