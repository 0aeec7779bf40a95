"""Finding the GPU, taking its memory and launching on it, with errors that say what to do."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from numba_ebm.errors import DeviceError
from numba_ebm.kernels.arrays import Array

DeviceArray = Any

_INSTALL = (
    'install numba_ebm with the extra "cuda12" or "cuda13", whichever CUDA version nvidia-smi '
    'shows, or pass device="cpu"'
)


@functools.cache  # a failure is not cached
def require_gpu() -> Any:
    """The module ``numba.cuda``, once it has shown that it can reach a GPU."""
    try:
        from numba_ebm.kernels.cuda.toolkit import cuda

        cuda.current_context()
    except Exception as error:  # each missing layer raises a class of its own
        cause = " ".join(str(error).split())[:160]
        raise DeviceError(
            f'device="cuda" found no usable NVIDIA GPU ({cause}); check the driver with '
            f"nvidia-smi and {_INSTALL}"
        ) from error
    if not cuda.is_available():
        raise DeviceError(f'device="cuda" found a GPU but no CUDA compiler; {_INSTALL}')
    return cuda


def upload(array: Array) -> DeviceArray:
    try:
        # The device's copy may be written to, so a read-only source must not pass its flag on.
        return require_gpu().to_device(np.require(array, requirements=["C", "W"]))
    except Exception as error:
        if "OUT_OF_MEMORY" not in str(error):
            raise
        raise DeviceError(
            f"the GPU has too little free memory for another {array.nbytes / 1e6:,.0f} MB; free "
            'some, use fewer samples, chains or hidden units, or pass device="cpu"'
        ) from error


def zeros(*shape: int, dtype: type = np.float32) -> DeviceArray:
    return upload(np.zeros(shape, dtype))


def upload_bundle(bundle: Any) -> Any:
    """A named tuple with its arrays on the GPU, and float64 narrowed to float32."""
    return bundle._make(
        upload(part.astype(np.float32) if part.dtype == float else part) if part.ndim else part
        for part in bundle
    )


class Launcher:
    """Launches one kernel, always with arguments of the same types.

    It fixes the types and remembers each grid, since a small step's time is mostly Python's.
    """

    def __init__(self, kernel: Any, block: int | tuple[int, int]) -> None:
        self._kernel, self._block = kernel, block
        self._configured: dict[int, Callable[..., None]] = {}

    def __call__(self, blocks: int, *arguments: Any) -> None:
        if blocks not in self._configured:
            if not self._configured:
                self._kernel = self._kernel.specialize(*arguments)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*Grid size")  # small problems are allowed
                self._configured[blocks] = self._kernel[blocks, self._block]
        self._configured[blocks](*arguments)
