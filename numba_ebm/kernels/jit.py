"""The ways in which this package compiles a function for the CPU."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume away NaN and infinity, by which divergence is detected.
_OPTIONS = {"fastmath": {"nsz", "contract", "reassoc"}, "error_model": "numpy"}

# Helpers allocate nothing, so they can skip the atomic reference counts on every array view.
_HELPER_OPTIONS = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# Numba's fallback threading layer aborts if two Python threads launch kernels at once.
_launch_lock = threading.RLock()


def _compile(function: Function, **options: bool) -> Function:
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no folder is writable, so there is nowhere to cache
        return njit(**_OPTIONS, **options)(function)


def kernel(function: Function) -> Function:
    """Compile a serial kernel, cached on disk."""
    return _compile(function, nogil=True)


def inlined(function: Function) -> Function:
    """Compile a helper that only other kernels call, and that must melt into their loops."""
    return njit(forceinline=True, **_HELPER_OPTIONS, **_OPTIONS)(function)


def helper(function: Function) -> Function:
    """Compile a larger helper that only other kernels call. It is cached as part of them."""
    return njit(**_HELPER_OPTIONS, **_OPTIONS)(function)


def parallel_kernel(function: Function) -> Function:
    """Compile a kernel whose ``prange`` loops use Numba's threads. Only Python may call it."""
    compiled = _compile(function, parallel=True)

    @functools.wraps(function)
    def launch(*arguments: Any) -> Any:
        with _launch_lock:
            return compiled(*arguments)

    return cast(Function, launch)
