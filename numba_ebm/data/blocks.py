"""Working through a large array a few rows at a time."""

from collections.abc import Iterator

_BLOCK_ENTRIES = 2**17


def row_blocks(n_rows: int, row_length: int) -> Iterator[slice]:
    """Slices of rows, short enough that a block's temporaries take about a megabyte each."""
    step = max(1, _BLOCK_ENTRIES // max(row_length, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
