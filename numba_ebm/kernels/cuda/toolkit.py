"""The one import of ``numba.cuda``, and the scalar functions that all its kernels use.

A bare literal would turn float32 arithmetic into float64, hence the named constants.
"""

import math
from typing import Any

import numpy as np

if not hasattr(np, "row_stack"):  # gone in NumPy 2.5, but numba-cuda 0.30 looks it up
    vars(np)["row_stack"] = np.vstack

from numba import cuda

ZERO, HALF, ONE, TWO, FOUR = map(np.float32, (0, 0.5, 1, 2, 4))
_EXPONENT_LIMIT = np.float32(60)

# Fast math selects the hardware's reciprocal and exponential, which err by a few roundings.
gpu_kernel = cuda.jit(fastmath=True)
on_gpu = cuda.jit(device=True, fastmath=True)


@on_gpu
def clip(x: Any, limit: Any) -> Any:
    """Clip to ±limit; NaN stays NaN."""
    return limit if x > limit else -limit if x < -limit else x


@on_gpu
def exp(x: Any) -> Any:
    """e^x, with x clipped to ±60."""
    return math.exp(clip(x, _EXPONENT_LIMIT))


@on_gpu
def falling_logistic(x: Any) -> Any:
    return ONE / (ONE + exp(x))


@on_gpu
def tanh(x: Any) -> Any:
    """The hardware's own tanh is good to only three digits."""
    return ONE - TWO * falling_logistic(x + x)
