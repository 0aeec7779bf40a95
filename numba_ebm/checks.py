"""Argument checks whose errors name the argument, what it should be, and what it was."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.kernels.arrays import Array

Seed = int | np.random.Generator | None


def whole_number(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def real_number(name: str, value: Any, *, zero_allowed: bool = False) -> float:
    """A finite number above zero, or from zero on."""
    is_finite = isinstance(value, numbers.Real) and math.isfinite(value)
    if not is_finite or value < 0 or (value == 0 and not zero_allowed):
        bound = "of at least 0" if zero_allowed else "above 0"
        raise ValueError(f"{name} must be a finite number {bound}, not {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def finite_array(name: str, value: ArrayLike, shape: tuple[int | str, ...]) -> Array:
    """A float64 copy of the given shape, in which a letter stands for any length."""
    expected = str(shape).replace("'", "")
    try:
        array = np.asarray(value).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of real numbers of shape {expected}") from None
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(isinstance(a, int) and a != b for a, b in lengths):
        raise ValueError(f"{name} must have shape {expected}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def as_index_set(indices: Any, n_spins: int) -> tuple[int, ...]:
    """Distinct site indices, as a sorted tuple."""
    sites: list[Any] = list(indices) if isinstance(indices, Iterable) else [None]
    if not all(isinstance(site, numbers.Integral) for site in sites):
        raise ValueError(f"an index set must be a tuple of whole numbers, not {indices!r}")
    ordered = tuple(sorted(map(int, sites)))
    if ordered and not (ordered[0] >= 0 and ordered[-1] < n_spins):
        raise ValueError(f"index set {ordered} must lie in the range 0 to {n_spins - 1}")
    if len(set(ordered)) < len(ordered):
        raise ValueError(f"index set {ordered} repeats an index")
    return ordered


def random_source(seed: Seed) -> np.random.Generator:
    if seed is not None and not isinstance(seed, np.random.Generator):
        whole_number("seed", seed, 0)
    return np.random.default_rng(seed)
