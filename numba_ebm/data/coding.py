"""From the codings that users bring to int8 spins.

Cells are first sorted into kinds. All numeric columns must then share one coding, since a column
of 0 and 1 among columns of ±1 could as well be a constant with gaps.
"""

from typing import Any, NoReturn

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from numba_ebm.data.blocks import row_blocks
from numba_ebm.data.grid import Grid, as_grid, number, plain
from numba_ebm.kernels.arrays import Array

_NUMBERS = (-1, 0, 1, 2)
_MINUS_ONE, _ZERO, _ONE, _TWO, _NO, _YES, MISSING, OTHER = range(8)
WORDS = (_NO, _YES)
_SPELLINGS = {
    **dict.fromkeys(("n", "no", "f", "false", "nay"), _NO),
    **dict.fromkeys(("y", "yes", "t", "true", "yea"), _YES),
    "": MISSING,
}


def cell_kind(cell: Any) -> int:
    value = number(cell)
    return int(value) + 1 if value in _NUMBERS else _SPELLINGS.get(plain(cell), OTHER)


def _kinds(grid: Grid) -> Array:
    kinds = np.empty(grid.cells.shape, np.int8)
    by_token = np.array([*map(cell_kind, grid.tokens or ())], np.int8)
    for rows in row_blocks(*kinds.shape):
        cells = (
            grid.cells[rows].toarray() if scipy.sparse.issparse(grid.cells) else grid.cells[rows]
        )
        if grid.tokens is not None:
            kinds[rows] = by_token[cells]
            continue
        kinds[rows] = np.where(cells != cells, MISSING, OTHER)
        for kind, value in enumerate(_NUMBERS):
            kinds[rows][cells == value] = kind
    return kinds


def _refuse(grid: Grid, kinds: Array, is_bad: Array, coding: str) -> NoReturn:
    """Name the cause in the first column that has a bad cell."""
    column = int(is_bad.any(axis=0).argmax())
    cells, name, row = grid.column(column), grid.names[column], int(is_bad[:, column].argmax())
    remedy = f"leave it out with --exclude {name!r}, or exclude=[{name!r}] in read_table"
    if np.sum(kinds[:, column] == OTHER) > np.sum(kinds[:, column] < MISSING):
        examples = ", ".join(map(repr, list(dict.fromkeys(cells[:100].tolist()))[:3]))
        if np.isnan(number(cells[row])):
            raise ValueError(
                f"column {name!r} holds labels ({examples}), not binary values; {remedy}"
            )
        hint = f"{remedy}, or name it with --weight-column if it holds weights"
    elif number(cells[row]) in (-1, 0):
        hint = "a missing value is NaN, NA or an empty cell"
    else:
        hint = f"correct it, or {remedy}; for levels, use --categorical"
    raise ValueError(
        f"{grid.place(row, column)} holds {cells.tolist()[row]!r}, a third value in binary data "
        f"coded {coding}; {hint}"
    )


def _is_coded(cells: Any) -> bool:
    if not (isinstance(cells, np.ndarray) and cells.dtype == np.int8 and cells.flags.c_contiguous):
        return False
    return all((np.abs(cells[rows]) == 1).all() for rows in row_blocks(*cells.shape))


def code_spins(grid: Grid) -> tuple[Array, str]:
    """Read-only spins with 0 where missing, and a sentence on what became +1.

    An array that is already int8 and ±1 is not copied.
    """
    if grid.tokens is None and _is_coded(grid.cells):
        spins, meanings = grid.cells.view(), ["1 became +1 and -1 became -1"]
    else:
        kinds = _kinds(grid)
        blocks, tallies = list(row_blocks(*kinds.shape)), np.zeros((OTHER + 1, kinds.shape[1]), int)
        for rows in blocks:
            tallies += [(kinds[rows] == kind).sum(axis=0) for kind in range(OTHER + 1)]
        has_words = tallies[_NO:MISSING].sum(axis=0) > tallies[:_NO].sum(axis=0)
        low, high = sorted(
            [_ONE, max((_ZERO, _MINUS_ONE, _TWO), key=lambda kind: tallies[kind].sum())]
        )
        downs, ups = (
            np.where(has_words, _NO, low).astype(np.int8),
            np.where(has_words, _YES, high).astype(np.int8),
        )
        spins, n_bad = np.empty(kinds.shape, np.int8), -tallies[MISSING].sum()
        for rows in blocks:
            spins[rows] = (kinds[rows] == ups).view(np.int8) - (kinds[rows] == downs).view(np.int8)
            n_bad += np.count_nonzero(spins[rows] == 0)
        codings = [(_NUMBERS[low], _NUMBERS[high])] * (not has_words.all())
        named = [*codings, *[("no/false", "yes/true")] * bool(has_words.any())]
        if n_bad:
            coding = " or ".join(f"{down} and {up}" for down, up in named)
            _refuse(grid, kinds, (spins == 0) & (kinds != MISSING), coding)
        meanings = [f"{up} became +1 and {down} became -1" for down, up in named]
    spins.flags.writeable = False
    return spins, f"The value {'; '.join(meanings)}."


def as_spins(data: ArrayLike, n_spins: int) -> Array:
    """Complete configurations of an energy's spins, as a read-only int8 array of ±1."""
    spins, _ = code_spins(as_grid(data))
    if spins.shape[1] != n_spins:
        raise ValueError(f"samples have {spins.shape[1]} columns, but the energy {n_spins} spins")
    if np.count_nonzero(spins) < spins.size:
        row, column = np.argwhere(spins == 0)[0]
        raise ValueError(f"an energy needs every spin, but row {row}, column {column} is missing")
    return spins
