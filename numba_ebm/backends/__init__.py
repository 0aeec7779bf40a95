"""Backends hold a job's arrays on one device and launch its kernels. The loops live above them."""

from numba_ebm.backends import cpu
from numba_ebm.backends.interface import Backend
from numba_ebm.checks import one_of


def select_backend(device: str) -> Backend:
    if one_of("device", device, ("cpu", "cuda")) == "cpu":
        return cpu.BACKEND
    from numba_ebm.backends.gpu import require_gpu  # only now may CUDA be touched

    require_gpu()
    from numba_ebm.backends import cuda

    return cuda.BACKEND
