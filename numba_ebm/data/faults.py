"""Columns that leave some couplings undetermined or without a finite best value."""

import warnings
from collections.abc import Iterable

import numpy as np

from numba_ebm.data.samples import Samples
from numba_ebm.errors import DataWarning
from numba_ebm.kernels.arrays import Array

_RARE = 5  # observations of a column's less common value
_MOST_NAMED = 12

Faults = dict[str, list[str]]


def _tables(samples: Samples) -> Array:
    """Shape (3, N, N): how often two columns are both up, up and down, and both down.

    Counting stops once every cell is well filled, which in most data is soon.
    """
    n_spins = len(samples.names)
    tables, is_pair = np.zeros((3, n_spins, n_spins), np.float32), ~np.eye(n_spins, dtype=bool)
    for rows in samples.chunks():
        roots = np.sqrt(samples.counts[rows, None], dtype=np.float32)
        ups, downs = (samples.spins[rows] > 0) * roots, (samples.spins[rows] < 0) * roots
        tables += [ups.T @ ups, ups.T @ downs, downs.T @ downs]
        if tables.min(where=is_pair, initial=_RARE) >= _RARE:
            break
    return tables


def undetermined_pairs(samples: Samples) -> Array:
    """Shape (N, N): where one column is constant, or the two are never observed together."""
    both_up, mixed, both_down = _tables(samples)
    varies = np.minimum(both_up.diagonal(), both_down.diagonal()) > 0
    return (both_up + mixed + mixed.T + both_down == 0) | ~np.outer(varies, varies)


def column_faults(samples: Samples) -> Faults:
    if samples.alphabet:  # rare letters are the rule, and their penalty is made for them
        return {}
    both_up, mixed, both_down = _tables(samples)
    rarest, names = np.minimum(both_up.diagonal(), both_down.diagonal()), samples.names
    is_sound = rarest >= _RARE - 0.5
    agree, differ = both_up + both_down, mixed + mixed.T
    is_duplicate = ((agree == 0) ^ (differ == 0)) & np.outer(rarest > 0, rarest > 0)
    has_gap = (np.min([both_up, mixed, mixed.T, both_down], axis=0) == 0) & np.outer(
        is_sound, is_sound
    )

    is_apart = (agree + differ == 0) & np.outer(rarest > 0, rarest > 0)

    def pairs(marks: Array) -> list[str]:
        return [f"{names[i]!r} with {names[j]!r}" for i, j in np.argwhere(np.triu(marks, 1))]

    return {
        "constant or empty columns": [repr(names[i]) for i in np.flatnonzero(rarest == 0)],
        f"almost constant columns, whose rarer value occurs under {_RARE} times": [
            repr(names[i]) for i in np.flatnonzero(~is_sound & (rarest > 0))
        ],
        "pairs that are never observed together": pairs(is_apart),
        "duplicated or opposite columns": pairs(is_duplicate),
        "perfectly separated pairs, in which one combination never occurs": pairs(
            has_gap & ~is_duplicate & ~is_apart
        ),
    }


def warn(faults: Faults, place: str = "the data") -> None:
    for kind, items in faults.items():
        if items:
            more = f" and {len(items) - _MOST_NAMED:,} more" * (len(items) > _MOST_NAMED)
            warnings.warn(
                f"{place} has {kind}: {', '.join(items[:_MOST_NAMED])}{more}. Their couplings are "
                "finite, but their size says little",
                DataWarning,
                stacklevel=3,
            )


def warn_of_faults(parts: Iterable[Samples], noun: str, whole: Samples) -> None:
    """Warn of the faults that some part has, and the whole has not."""
    known = column_faults(whole)
    found: dict[str, set[str]] = {kind: set() for kind in known}
    for part in parts:
        for kind, items in column_faults(part).items():
            found[kind].update(items)
    warn({kind: sorted(found[kind] - set(known[kind])) for kind in known}, f"at least one {noun}")
