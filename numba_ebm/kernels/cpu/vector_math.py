"""Elementary functions on SIMD vectors, accurate to a few float32 roundings."""

from typing import Any

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.simd import (
    Vector,
    binary_exponent,
    load,
    shift_into_exponent,
    store,
    where_less,
)
from numba_ebm.kernels.jit import inlined

# Adding this rounds a float32 to an integer n and leaves n + 127, its biased exponent, in the
# lowest bits.
_ROUNDER = 1.5 * 2**23 + 127
_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469057e-4  # n * _LN2_HIGH is exact

# e^-60 is zero next to any sum that it joins, yet keeps products clear of slow subnormals.
_EXPONENT_LIMIT = 60.0


@inlined
def add_to(array: Array, index: Any, vector: Vector) -> None:
    store(array, index, load(array, index) + vector)


@inlined
def clip(x: Vector, limit: Any) -> Vector:
    """Clip to ±limit; NaN stays NaN."""
    x = where_less(limit, x, limit, x)
    return where_less(x, -limit, -limit, x)


@inlined
def nearest_integer(x: Vector) -> Vector:
    return (x + _ROUNDER) - _ROUNDER


@inlined
def exp(x: Vector) -> Vector:
    """e^x, with x clipped to ±60."""
    x = clip(x, _EXPONENT_LIMIT)
    rounded = x * _LOG2_E + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return (1.0 + r * (1.0 + r * (0.5 + r * (1 / 6 + r * tail)))) * shift_into_exponent(rounded)


@inlined
def falling_logistic(x: Vector) -> Vector:
    """1 / (1 + e^x)."""
    return 1.0 / (1.0 + exp(x))


@inlined
def tanh(x: Vector) -> Vector:
    return 1.0 - 2.0 * falling_logistic(x + x)


@inlined
def _twice_artanh(y: Vector) -> Vector:
    """log((1 + y) / (1 - y)) for 0 <= y <= 1/3, where the series converges fast."""
    y2 = y * y
    tail = 2 / 7 + y2 * (2 / 9 + y2 * (2 / 11 + y2 * (2 / 13)))
    return y * (2.0 + y2 * (2 / 3 + y2 * (2 / 5 + y2 * tail)))


@inlined
def log(x: Vector) -> Vector:
    exponent = binary_exponent(x)
    mantissa = x * shift_into_exponent(_ROUNDER - exponent)
    return exponent * (1 / _LOG2_E) + _twice_artanh((mantissa - 1.0) / (mantissa + 1.0))


@inlined
def logistic_loss(x: Vector) -> tuple[Vector, Vector]:
    """log(1 + e^-x) and its derivative."""
    decay = exp(where_less(x, 0.0, x, 0.0 - x))
    inverse = 1.0 / ((1.0 + decay) * (2.0 + decay))
    loss = _twice_artanh(decay * (1.0 + decay) * inverse) - where_less(x, 0.0, x, 0.0)
    return loss, where_less(x, 0.0, 1.0, decay) * (-2.0 - decay) * inverse


@inlined
def site_loss(flip: Vector, screening: bool) -> tuple[Vector, Vector]:
    """One site's loss, and its derivative by the flip energy."""
    if screening:
        loss = exp(-0.5 * flip)
        return loss, -0.5 * loss
    return logistic_loss(flip)
