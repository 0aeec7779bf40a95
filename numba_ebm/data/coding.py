"""From the codings that users bring to int8 spins."""

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.checks import finite_array, whole_number
from numba_ebm.data.blocks import row_blocks
from numba_ebm.data.samples import Samples
from numba_ebm.kernels.arrays import Array

Data = ArrayLike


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


def as_samples(data: ArrayLike, weights: ArrayLike | None = None, block: int = 1) -> Samples:
    spins = as_spins(data)
    if len(spins) == 0:
        raise ValueError("there are no samples")
    names = tuple(map(str, getattr(data, "columns", range(spins.shape[1]))))
    ones = np.broadcast_to(1, len(spins))
    samples = Samples(spins, np.ones(len(spins)), ones, names, whole_number("block", block, 1))
    if weights is None:
        return samples
    given = finite_array("weights", weights, (len(spins),))
    if given.min() < 0 or given.max() == 0:
        raise ValueError("weights must not be negative, and not all be zero")
    are_counts = (given == np.round(given)).all() and given.sum() < 2**53
    rows = np.flatnonzero(given)
    return samples.take(
        rows, given[rows] / given.max(), (given if are_counts else ones)[rows].astype(int)
    )
