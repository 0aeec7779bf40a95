"""Keeping BLAS threads from fighting Numba's for the same cores."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import joblib
import numba
from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # finding the libraries takes milliseconds


def single_threaded_blas() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def numba_threads(count: int) -> Iterator[None]:
    before = numba.get_num_threads()
    numba.set_num_threads(min(count, before))
    try:
        yield
    finally:
        numba.set_num_threads(before)


def threaded_map(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """In order, on as many threads as Numba has. For NumPy code, which releases the GIL."""
    with single_threaded_blas():
        parallel = joblib.Parallel(
            numba.get_num_threads(), backend="threading", return_as="generator"
        )
        yield from parallel(map(joblib.delayed(function), items))
