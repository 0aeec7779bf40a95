"""The data sets that readers return, and their way into a fit."""

import itertools
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from numba_ebm.checks import finite_array, whole_number
from numba_ebm.data.coding import code_spins
from numba_ebm.data.grid import Grid, as_grid, number, plain
from numba_ebm.data.samples import Samples
from numba_ebm.errors import DataWarning
from numba_ebm.kernels.arrays import Array

MAX_LETTERS = 64


def _summary(is_missing: Array, what: str, notes: tuple[str, ...]) -> str:
    rows, columns = is_missing.shape
    gaps = (
        f"{np.count_nonzero(is_missing):,} cells are missing"
        if is_missing.any()
        else "none is missing"
    )
    return " ".join([f"{rows:,} samples of {columns:,} {what}; {gaps}.", *notes])


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Binary samples, as `read_table` returns them.

    Attributes
    ----------
    spins : ndarray of int8, shape (M, N)
        ±1, and 0 where missing.
    names : tuple of N str
    weights : ndarray, shape (M,), or None
    notes : tuple of str
        How the file was read.
    """

    spins: Array
    names: tuple[str, ...]
    weights: Array | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return _summary(self.spins == 0, "binary variables", self.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Categorical:
    """Samples of variables that share an alphabet of q levels.

    Attributes
    ----------
    codes : ndarray of int8, shape (M, L)
        Positions in the alphabet, and -1 where missing.
    alphabet : tuple of q str
    names : tuple of L str
    weights : ndarray, shape (M,), or None
    notes : tuple of str
        How the file was read.
    """

    codes: Array
    alphabet: tuple[str, ...]
    names: tuple[str, ...]
    weights: Array | None = None
    notes: tuple[str, ...] = ()

    @staticmethod
    def from_values(values: ArrayLike, alphabet: Sequence[Any] | None = None) -> "Categorical":
        """Code an (M, L) array or data frame of levels. The alphabet is, by default, those seen."""
        grid = as_grid(values)
        return Categorical(*code_levels(grid, alphabet), grid.names)

    def __repr__(self) -> str:
        return _summary(
            self.codes < 0, f"variables with the levels {' '.join(self.alphabet)}", self.notes
        )


Data = ArrayLike | Table | Categorical | Samples


def _level(cell: Any) -> str:
    """One spelling for each number; empty if missing."""
    value = number(cell)
    return (
        f"{value:.12g}"
        if value == value
        else unicodedata.normalize("NFKC", str(cell)).strip() * bool(plain(cell))
    )


def code_levels(grid: Grid, alphabet: Sequence[Any] | None = None) -> tuple[Array, tuple[str, ...]]:
    cells = grid.cells.toarray() if scipy.sparse.issparse(grid.cells) else grid.cells
    seen, indices = np.unique(cells, return_inverse=True)
    levels = [_level(cell if grid.tokens is None else grid.tokens[cell]) for cell in seen.tolist()]
    found = sorted(
        set(levels) - {""}, key=lambda level: (np.nan_to_num(number(level), nan=np.inf), level)
    )
    letters = tuple(found if alphabet is None else map(_level, alphabet))
    if not 2 <= len(set(letters)) == len(letters) <= MAX_LETTERS:
        column = max(range(len(grid.names)), key=lambda i: len(set(cells[:, i].tolist())))
        raise ValueError(
            f"an alphabet has 2 to {MAX_LETTERS} distinct levels, not {len(letters)}; column "
            f"{grid.names[column]!r} has the most"
        )
    for one, other in itertools.combinations(letters if alphabet is None else (), 2):
        if one.casefold().rstrip(".") == other.casefold().rstrip(
            "."
        ):  # perhaps a slip, or Aa and AA
            warnings.warn(f"{one!r} and {other!r} count as two levels", DataWarning, stacklevel=3)
    places = {"": -1} | {letter: place for place, letter in enumerate(letters)}
    codes = np.array([places.get(level, -2) for level in levels], np.int8)[indices].reshape(
        cells.shape
    )
    if (codes == -2).any():
        row, column = np.argwhere(codes == -2)[0]
        raise ValueError(
            f"{grid.place(row, column)} holds {grid.column(column).tolist()[row]!r}, "
            "which is not in the alphabet"
        )
    return codes, letters


def _checked(values: Array, lowest: int, highest: int, names: tuple[str, ...]) -> Array:
    """A data set may have been built by hand, and kernels do not check their indices."""
    values = np.asarray(values)
    is_sound = values.dtype.kind in "iu" and values.shape[1:] == (len(names),)
    if not is_sound or values.min(initial=0) < lowest or values.max(initial=0) > highest:
        raise ValueError(
            f"expected whole numbers from {lowest} to {highest}, with a column for each name"
        )
    return np.ascontiguousarray(values, np.int8)


def as_samples(data: Data, weights: ArrayLike | None = None, block: int = 1) -> Samples:
    if isinstance(data, Samples):
        return data
    if isinstance(data, Categorical):
        letters = min(len(data.alphabet), MAX_LETTERS)
        spins, names = _checked(data.codes, -1, letters - 1, data.names) + 1, data.names
    elif isinstance(data, Table):
        spins, names = _checked(data.spins, -1, 1, data.names), data.names
    else:
        spins, names = code_spins(grid := as_grid(data))[0], grid.names
    if weights is None and isinstance(data, Table | Categorical):
        weights = data.weights
    given = (
        np.ones(len(spins)) if weights is None else finite_array("weights", weights, (len(spins),))
    )
    if len(given) and (given.min() < 0 or given.max() == 0):
        raise ValueError("weights must not be negative, and not all be zero")
    is_kept = (given > 0) & spins.any(axis=1)
    if not is_kept.any():
        raise ValueError("there are no samples")
    if not is_kept.all():
        spins, given = spins[is_kept], given[is_kept]
    are_counts = weights is not None and (given == np.round(given)).all() and given.sum() < 2**53
    counts = given.astype(int) if are_counts else np.broadcast_to(1, len(spins))
    given /= given.max()
    given /= given.mean()
    samples = Samples(spins, given, counts, tuple(map(str, names)), whole_number("block", block, 1))
    if not isinstance(data, Categorical):
        return samples
    families = getattr(data, "families", None)
    return replace(
        samples, alphabet=data.alphabet, families=None if families is None else families[is_kept]
    )
