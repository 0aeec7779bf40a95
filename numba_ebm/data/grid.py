"""The cells of a table as they came, before anything says what they mean."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from numba_ebm.kernels.arrays import Array

MAX_CELLS = 2**31

_MISSING_WORDS = {"", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "null"}


def plain(cell: Any) -> str:
    """A cell's text without its case, stray spaces or typographic signs; empty if missing."""
    text = unicodedata.normalize("NFKC", "" if cell is None else str(cell))
    text = text.strip().casefold().replace("−", "-")
    return "" if text in _MISSING_WORDS else text


def number(cell: Any) -> float:
    """The number in a cell, with a decimal point or comma; NaN if there is none."""
    text = plain(cell).replace(",", ".")
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text) else np.nan


@dataclass(frozen=True)
class Grid:
    cells: Any  # (rows, columns), dense or sparse: numbers, or else indices into ``tokens``
    tokens: list[Any] | None
    names: tuple[str, ...]
    lines: Array | None = None  # where in a text file each row stands
    notes: tuple[str, ...] = ()  # for the summary of how it was read

    def column(self, index: int) -> Array:
        """What one column holds."""
        if scipy.sparse.issparse(self.cells):
            return self.cells[:, [index]].toarray().ravel()
        cells = self.cells[:, index]
        return cells if self.tokens is None else np.array(self.tokens, object)[cells]

    def place(self, row: int, column: int) -> str:
        where = f"row {row}" if self.lines is None else f"row {row + 1} (line {self.lines[row]})"
        return f"column {self.names[column]!r}, {where}"

    def keep(self, columns: list[int], note: str | None = None) -> "Grid":
        names, notes = tuple(self.names[i] for i in columns), (*self.notes, *filter(None, [note]))
        return replace(self, cells=self.cells[:, columns], names=names, notes=notes)


def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def as_grid(data: Any) -> Grid:
    """From an array, a sparse matrix, a data frame or nested lists."""
    try:
        cells: Any = data if scipy.sparse.issparse(data) else np.asarray(data)
    except ValueError:
        raise ValueError("samples must be in rows of equal length") from None
    if cells.ndim != 2 or cells.shape[1] == 0:
        hint = "; read a file with read_table" if cells.ndim == 0 else ""
        raise ValueError(
            f"samples must have shape (M, N), one row a sample, not {cells.shape}{hint}"
        )
    if cells.shape[0] * cells.shape[1] > MAX_CELLS:
        raise ValueError(f"a table is limited to {MAX_CELLS:,} cells, and has shape {cells.shape}")
    names = tuple(map(str, getattr(data, "columns", range(cells.shape[1]))))
    if np.ma.is_masked(data):
        cells = np.where(
            data.mask, np.nan, cells if cells.dtype.kind in "biuf" else cells.astype(object)
        )
    if cells.dtype.kind in "biuf":
        return Grid(cells.tocsr() if scipy.sparse.issparse(cells) else cells, None, names)
    if cells.dtype.kind not in "OSU":
        raise ValueError(f"samples must be numbers, booleans or words, not of type {cells.dtype}")
    import pandas as pd  # slow to import, and arrays of numbers do without it

    # As text, because True and 1 would count as one value.
    texts = np.where(pd.isna(cells), "", cells).astype(str).ravel()
    indices, tokens = pd.factorize(texts)
    return Grid(indices.reshape(cells.shape), tokens.tolist(), names)
