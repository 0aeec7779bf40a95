"""From a file to a data set: choosing columns, ids, weights and orientation."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse

from numba_ebm.data import matrices
from numba_ebm.data.coding import OTHER, cell_kind, code_spins
from numba_ebm.data.datasets import Categorical, Table, code_levels
from numba_ebm.data.grid import Grid, number, numbered, plain
from numba_ebm.data.text import read_text
from numba_ebm.kernels.arrays import Array

Columns = Iterable[str | int] | str

_ID_NAME = re.compile(r"(^|[\W_])id$|^(|index|subject|participant|respondent|unnamed: 0)$")


def _is_id(grid: Grid, column: int) -> bool:
    """Whether a column names its rows. No two cells are alike, and numbers cannot be counts."""
    is_named_so = any(grid.names) and _ID_NAME.search(grid.names[column].casefold())
    if column > 0 and not is_named_so:
        return False
    cells = grid.column(column).tolist()
    if len(set(cells)) < len(cells) or all(cell_kind(cell) != OTHER for cell in cells[:9]):
        return False
    numbers = np.array([*map(number, cells[:100])])
    is_count = re.match("weight|count|freq|n$", grid.names[column].casefold())
    looks_so = np.isnan(numbers).all() or ((np.diff(numbers) > 0).all() and not is_count)
    return bool(is_named_so or (looks_so and len(cells) > 2))


def _tidy(grid: Grid, is_transposed: bool, wanted: list[str]) -> Grid:
    """Without ids or empty margins, with variables in columns, and with a unique name for each."""
    if grid.tokens is not None:
        is_blank = np.array([not token.strip() for token in grid.tokens])
        margins = [
            i for i, name in enumerate(grid.names) if not name and is_blank[grid.cells[0, i]]
        ]
        if empty := {i for i in margins if is_blank[grid.cells[:, i]].all()}:
            grid = grid.keep([i for i in range(len(grid.names)) if i not in empty])
    row_names = None
    for column in reversed(range(len(grid.names))):
        if (name := grid.names[column] or str(column)) not in wanted and _is_id(grid, column):
            row_names = tuple(str(cell).strip() for cell in grid.column(column))
            label = f"Column {name!r}" if grid.names[column] else "The first column"
            grid = grid.keep(
                [i for i in range(len(grid.names)) if i != column], f"{label} holds ids."
            )
    if is_transposed:
        cells = grid.cells.T.tocsr() if scipy.sparse.issparse(grid.cells) else grid.cells.T
        notes = (*grid.notes, "Variables are in the file's rows.")
        grid = Grid(cells, grid.tokens, row_names or numbered(cells.shape[1]), None, notes)
    names, seen = dict[str, None](), Counter[str]()
    for given in (name or str(i) for i, name in enumerate(grid.names)):
        name = given
        while name in names:
            seen[given] += 1
            name = f"{given} ({seen[given] + 1})"
        names[name] = None
    return replace(grid, names=tuple(names))


def _listed(columns: Columns | None) -> list[str]:
    return (
        [columns] if isinstance(columns, str) else [*map(str, () if columns is None else columns)]
    )


def _weights(grid: Grid, column: int) -> Array:
    cells = grid.column(column).tolist()
    with_commas = [row for row, cell in enumerate(cells) if "," in str(cell)]
    if with_commas and all(
        re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain(cells[row])) for row in with_commas
    ):
        raise ValueError(
            f"{grid.place(with_commas[0], column)} holds {cells[with_commas[0]]!r}, whose comma "
            "could mark thousands or decimals; write the weights without it"
        )
    weights = np.array([*map(number, cells)])
    if not (weights >= 0).all():
        row = int((weights >= 0).argmin())
        raise ValueError(f"{grid.place(row, column)} holds {cells[row]!r}, which is no weight")
    return weights


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Columns | None = None,
    exclude: Columns = (),
    weight_column: str | int | None = None,
    transpose: bool | None = None,
    header: bool | None = None,
    variable: str | None = None,
    encoding: str = "utf-8-sig",
) -> Table:
    """Read binary samples from delimited text, or from a ``.npy``, ``.npz`` or ``.mat`` file.

    Parameters
    ----------
    path : path
    columns, exclude : list of str, optional
        The only columns to keep, and columns to leave out. Without a header, the names are the
        positions, from 0.
    weight_column : str, optional
        Holds counts or relative weights.
    transpose : bool, optional
        Whether the variables are in rows. By default they are not, except in a ``.mat`` file
        with more columns than rows.
    header : bool, optional
        Whether text has a header, where its cells do not tell.
    variable : str, optional
        Which matrix to take from a file that holds several.
    encoding : str
        Of text.

    Returns
    -------
    Table
        Print it to see how the file was read.
    """
    grid, weights = _select(
        Path(path), columns, exclude, weight_column, transpose, header, variable, encoding, True
    )
    spins, meaning = code_spins(grid)
    return Table(spins, grid.names, weights, (*grid.notes, meaning))


def read_categorical(
    path: str | os.PathLike[str],
    *,
    alphabet: Sequence[str] | None = None,
    columns: Columns | None = None,
    exclude: Columns = (),
    weight_column: str | int | None = None,
    transpose: bool | None = None,
    header: bool | None = None,
    variable: str | None = None,
    encoding: str = "utf-8-sig",
) -> Categorical:
    """Read a table whose cells are levels.

    ``alphabet`` lists them, and by default is those seen. The other parameters are those of
    `read_table`.

    Returns
    -------
    Categorical
    """
    grid, weights = _select(
        Path(path), columns, exclude, weight_column, transpose, header, variable, encoding, False
    )
    return Categorical(*code_levels(grid, alphabet), grid.names, weights, grid.notes)


def _select(
    path: Path,
    columns: Columns | None,
    exclude: Columns,
    weight_column: str | int | None,
    transpose: bool | None,
    header: bool | None,
    variable: str | None,
    encoding: str,
    is_binary: bool,
) -> tuple[Grid, Array | None]:
    if path.suffix.lower() in matrices.SUFFIXES:
        grid = matrices.read_matrix(path, variable)
    else:
        grid = read_text(path, header, encoding, is_binary)
    if transpose is None:
        transpose = path.suffix.lower() == ".mat" and grid.cells.shape[1] > grid.cells.shape[0]
    chosen, dropped = _listed(columns), _listed(exclude)
    weighing = [] if weight_column is None else [str(weight_column)]
    grid = _tidy(grid, transpose, [] if transpose else chosen + dropped + weighing)
    places = {name: index for index, name in enumerate(grid.names)}
    if unknown := [name for name in chosen + dropped + weighing if name not in places]:
        shown = ", ".join(map(repr, grid.names[:20])) + ", …" * (len(places) > 20)
        raise ValueError(f"{path} has no column {unknown[0]!r}; it has {shown}")
    weights = _weights(grid, places[weighing[0]]) if weighing else None
    kept = [
        places[name] for name in dict.fromkeys(chosen or places) if name not in dropped + weighing
    ]
    if not kept:
        raise ValueError(f"no column of {path} is left to read")
    if kept != list(range(len(places))):
        grid = grid.keep(kept, f"Column {weighing[0]!r} holds weights." if weighing else None)
    return grid, weights
