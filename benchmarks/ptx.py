"""Compile every CUDA kernel for sm_90, and list what ptxas reports. Needs no GPU.

The backend runs with its uploads and launches stubbed, so the types are those it really passes.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from cuda.pathfinder import find_nvidia_binary_utility

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row
from numba_ebm.backends import cuda as backend
from numba_ebm.backends import gpu
from numba_ebm.energies import check_energy
from numba_ebm.kernels.cuda.toolkit import cuda


class _HostArray(np.ndarray):
    def copy_to_host(self) -> np.ndarray:
        return np.array(self)

    def copy_to_device(self, values: np.ndarray) -> None:
        self[...] = values


def launched_signatures() -> dict:
    signatures = {}

    def record(launcher: gpu.Launcher, blocks: int, *arguments: object) -> None:
        signatures[launcher._kernel] = tuple(map(launcher._kernel.typeof_pyval, arguments))

    stub = mock.Mock(to_device=lambda array: array.copy().view(_HostArray))
    with (
        mock.patch.object(gpu, "require_gpu", return_value=stub),
        mock.patch.object(gpu.Launcher, "__call__", record),
        mock.patch.object(backend, "cuda", stub),
    ):
        spins = np.tile(np.int8([[1, 1], [1, -1], [-1, 1], [-1, -1]]), (16, 1))
        energy = ebm.fit(spins, optimizer=ebm.SGD(epochs=1), device="cuda").energy
        energy.flip_energies(spins, "cuda")
        ebm.fourier.couplings(energy, "monte_carlo", n_samples=2, device="cuda")
        backend.CudaChains(check_energy(energy), np.ones(2), spins[:2], np.uint64(0)).advance(0, 1)
    return signatures


def assemble(ptx: str) -> list[int]:
    """Registers, and bytes of shared memory, stack and spills."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        command = [find_nvidia_binary_utility("ptxas"), "-v", "-arch=sm_90", "kernel.ptx"]
        log = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
    labels = ("registers", "bytes smem", "bytes stack frame", "bytes spill stores")
    return [max(map(int, re.findall(rf"(\d+) {label}", log)), default=0) for label in labels]


def main() -> None:
    print_header("Kernel", "Registers", "Shared, B", "Stack, B", "Spills, B", "float64 operations")
    hopper = SimpleNamespace(compute_capability=(9, 0))
    for kernel, signature in launched_signatures().items():
        with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=hopper):
            ptx, _ = cuda.compile_ptx(kernel.py_func, signature, fastmath=True, cc=(9, 0))
        print_row([f"`{kernel.__name__}`", *assemble(ptx), ptx.count(".f64")])


if __name__ == "__main__":
    main()
