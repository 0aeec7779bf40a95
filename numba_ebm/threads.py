"""Keeping BLAS threads from fighting Numba's for the same cores."""

import functools
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # finding the libraries takes milliseconds


def single_threaded_blas() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")
