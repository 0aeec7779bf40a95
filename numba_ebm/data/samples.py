"""Binary samples as int8 spins, with their weights and names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.checks import finite_array
from numba_ebm.kernels.arrays import Array

_BLOCK_ENTRIES = 2**17


def row_blocks(n_rows: int, row_length: int) -> Iterator[slice]:
    """Slices of rows, short enough that a block's temporaries take about a megabyte each."""
    step = max(1, _BLOCK_ENTRIES // max(row_length, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


@dataclass(frozen=True)
class Samples:
    """Checked training data."""

    spins: Array  # (M, N), int8, ±1, read-only
    weights: Array  # (M,), with mean 1
    names: tuple[str, ...]

    def mean_spins(self) -> Array:
        blocks = row_blocks(*self.spins.shape)
        total = sum(self.weights[rows] @ self.spins[rows] for rows in blocks)
        return np.asarray(total) / len(self.spins)

    def products(self, centre: Array) -> Array:
        """The weighted mean of (s - centre)(s - centre)ᵀ, shape (N, N)."""
        total = np.zeros((len(centre),) * 2)
        for rows in row_blocks(len(self.spins), 64):
            scaled = self.spins[rows] - centre.astype(np.float32)
            scaled *= np.sqrt(self.weights[rows, None], dtype=np.float32)
            total += scaled.T @ scaled
        return total / len(self.spins)


def as_spins(data: ArrayLike, n_spins: int | None = None) -> Array:
    """Samples coded ±1, 0/1 or as booleans, as a read-only (M, N) int8 array of ±1.

    An array that is already in that form is not copied.
    """
    try:
        values = np.asarray(data)
        if values.dtype == object:  # a table whose columns differ in type
            values = values.astype(float)
    except (TypeError, ValueError):
        raise ValueError("samples must be numbers or booleans, in rows of equal length") from None
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"samples must have shape (M, N), one row a sample, not {values.shape}")
    if n_spins is not None and values.shape[1] != n_spins:
        raise ValueError(f"samples have {values.shape[1]} columns, but the energy {n_spins} spins")
    if values.dtype.kind not in "biuf":
        raise ValueError(f"samples must be numbers or booleans, not of type {values.dtype}")
    if np.ma.is_masked(data):
        raise ValueError("samples must be complete, but some entries are masked")

    low = -1 if any((values[rows] == -1).any() for rows in row_blocks(*values.shape)) else 0
    is_coded = low == -1 and values.dtype == np.int8 and values.flags.c_contiguous
    spins = values.view() if is_coded else np.empty(values.shape, np.int8)
    for rows in row_blocks(*values.shape):
        is_up = values[rows] == 1
        is_other = ~is_up & (values[rows] != low)
        if is_other.any():
            row, column = np.argwhere(is_other)[0] + (rows.start, 0)
            raise ValueError(
                f"samples must be binary, either all ±1 or all 0/1, but row {row}, column {column} "
                f"holds {values[row, column]}" + (" and other entries are -1" if low else "")
            )
        if not is_coded:
            spins[rows] = 2 * is_up.view(np.int8) - 1
    spins.flags.writeable = False
    return spins


def as_samples(
    data: ArrayLike, weights: ArrayLike | None = None, n_spins: int | None = None
) -> Samples:
    spins = as_spins(data, n_spins)
    if len(spins) == 0:
        raise ValueError("there are no samples")
    if weights is None:
        scaled = np.ones(len(spins))
    else:
        given = finite_array("weights", weights, (len(spins),))
        if given.min() < 0 or given.max() == 0:
            raise ValueError("weights must not be negative, and not all be zero")
        given /= given.max()
        scaled = given / given.mean()
    names = getattr(data, "columns", range(spins.shape[1]))
    return Samples(spins, scaled, tuple(map(str, names)))
