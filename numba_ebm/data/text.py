"""Delimited text: finding the separator, the title lines and the header."""

import array
import csv
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from numba_ebm.data.coding import MISSING, OTHER, WORDS, cell_kind
from numba_ebm.data.grid import MAX_CELLS, Grid, number, numbered
from numba_ebm.files import open_text

_PEEKED_ROWS = 60
# Commas come last, because with any of the others they may be decimal marks.
_SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    " ": "spaces",
    "": "nothing",
}
_SPACED_DECIMAL_COMMAS = re.compile(r"\s*(-?\d+,\d+\s+)+-?\d+,\d+\s*")

Row = tuple[int, list[str]]  # a line number and its cells


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Those that hold anything."""
    if not separator:
        yield from ((n, list(line.strip())) for n, line in enumerate(lines, 1) if line.strip())
        return
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _separator(lines: list[str]) -> str:
    body = lines[len(lines) // 2 :]
    if all(_SPACED_DECIMAL_COMMAS.fullmatch(line) and "\t" not in line for line in body):
        return " "
    for separator in _SEPARATORS:
        if 2 * sum(separator in line.strip(" \r\n") for line in body) > len(body):
            break
    return separator


def _counts_up(cells: list[str]) -> bool:
    """Whether the cells are column numbers, as in the header that pandas writes."""
    filled = tuple(cell.strip() for cell in cells if cell.strip())
    return len(filled) > 2 and filled in (numbered(len(filled)), numbered(len(filled) + 1)[1:])


def _first_data_row(rows: list[list[str]], width: int, used: int) -> int | None:
    """The first row that is like those below it in their binary columns; None without any."""
    padded = np.array([(cells + [""] * width)[:width] for cells in rows], object)
    kinds = np.vectorize(cell_kind)(padded)
    body = kinds[len(kinds) // 2 :]
    is_binary = (body < MISSING).sum(axis=0) > (body == OTHER).sum(axis=0)
    has_words, is_under_header = np.isin(body, WORDS).any(axis=0), False
    for index, cells in enumerate(rows if is_binary.any() else ()):
        own = kinds[index]
        is_usual = ((own < MISSING) & (np.isin(own, WORDS) == has_words))[is_binary]
        is_odd = (own != MISSING)[is_binary] & ~is_usual
        numbers = [value for value in map(number, padded[index, is_binary]) if value == value]
        is_text = is_odd.sum() >= max(is_usual.sum(), 1)
        # A stray code such as 99 is refused, not skipped. Names may be numbers, if all differ.
        if len(cells) >= used and (
            is_under_header or len(numbers) == is_binary.sum() or not is_odd.all()
        ):
            are_distinct = len(set(padded[index, is_binary])) == is_binary.sum()
            is_text &= (
                not (numbers or is_usual.any()) if is_under_header else are_distinct or not numbers
            )
        is_title = own[0] == OTHER and not any(map(str.strip, cells[1:]))
        if not (_counts_up(cells) or is_title or is_text):
            return index
        is_under_header |= len(cells) >= used and _names(cells, width, used) is not None
    return None


def _names(cells: list[str], width: int, used: int) -> list[str] | None:
    """The names in a header, or None if this line cannot be one."""
    names = [cell.strip() for cell in (cells[1:] if cells[0] == "#" else cells)]
    if not names:
        return None
    names[0] = names[0].removeprefix("# ")  # as np.savetxt writes it
    while len(names) > used and not names[-1]:
        names.pop()
    if len(names) == used - 1 > 1:  # R gives its column of row names no heading
        names.insert(0, "")
    is_header = used <= len(names) <= width and 2 * sum(map(bool, names)) > used
    return names + [""] * (width - len(names)) if is_header else None


def _is_categorical_header(cells: list[str], below: list[list[str]]) -> bool:
    """Names mostly do not recur in their columns, or else all differ and some are new."""
    recurring = sum(any(row[i : i + 1] == [cell] for row in below) for i, cell in enumerate(cells))
    has_new = bool(set(cells).difference(*below))
    return 2 * recurring < len(cells) or (has_new and len(set(cells)) == len(cells))


def _split_head(
    rows: list[list[str]], header: bool | None, is_binary: bool
) -> tuple[int, list[str] | None, int]:
    """How many rows come before the data, the names among them, and the number of columns."""
    body = rows[len(rows) // 2 :]
    width = statistics.mode(map(len, body))
    used = min(width, max(i + 1 for cells in body for i, cell in enumerate(cells) if cell.strip()))
    start = _first_data_row(rows, width, used) if is_binary else None
    if start is None:
        start = next((i for i, cells in enumerate(rows) if _names(cells, width, used)), 0)
        if header is None and not is_binary:
            header = _is_categorical_header(rows[start], rows[start + 1 :])
        start += header is not False
    # Above a header stand titles, and below it may stand units, which repeat.
    above = (
        [_names(cells, width, used) for cells in reversed(rows[:start])]
        if header is not False
        else []
    )
    names = max(filter(None, above[:2]), key=lambda names: len(set(names)), default=None)
    if header and not names and start < len(rows):
        return start + 1, _names(rows[start], width, used), width
    return start, names, width


def read_text(path: Path, header: bool | None, encoding: str, is_binary: bool) -> Grid:
    with open_text(path, encoding) as stream:
        peeked_lines = list(itertools.islice(filter(str.strip, stream), _PEEKED_ROWS))
        stream.seek(0)
        rows = _rows(stream, separator := _separator(peeked_lines))
        if not (peeked := list(itertools.islice(rows, _PEEKED_ROWS))):
            raise ValueError(f"{path} is empty")
        start, names, width = _split_head(
            [cells for _, cells in peeked], header if separator else False, is_binary
        )
        tokens: dict[str, int] = defaultdict(itertools.count().__next__)
        indices, lines = array.array("i"), []
        for line, cells in itertools.chain(peeked[start:], rows):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                if cells[0].startswith("#"):
                    continue
                raise ValueError(
                    f"line {line} of {path} has {len(cells)} cells, and the other rows have "
                    f"{width}; it starts with {separator.join(cells)[:40]!r}"
                )
            indices.extend(map(tokens.__getitem__, cells[:width]))
            lines.append(line)
            if len(indices) > MAX_CELLS:
                raise ValueError(f"a table is limited to {MAX_CELLS:,} cells, and {path} has more")
    if not lines:
        raise ValueError(f"{path} has no rows of data")
    notes = [
        f"Cells are separated by {_SEPARATORS[separator]}."
        if separator
        else "Each character is a cell."
    ]
    notes.append("The header names the columns." if names else "There is no header.")
    if skipped := start - bool(names):
        notes.append(f"Other text above the data is skipped: {skipped} line{'s' * (skipped > 1)}.")
    matrix = np.frombuffer(indices, np.int32).reshape(-1, width)
    return Grid(matrix, list(tokens), tuple(names or [""] * width), np.array(lines), tuple(notes))
