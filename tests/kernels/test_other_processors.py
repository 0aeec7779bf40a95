"""The kernels again, compiled for narrower vectors than this processor may have."""

import platform
from concurrent.futures import ThreadPoolExecutor

import pytest

from numba_ebm.kernels.cpu.simd import LANES
from tests.builders import run_python

_CHECKS = """
import numba_ebm as ebm
from numba_ebm.kernels.cpu.simd import LANES
from tests import reference
from tests.builders import random_energy
from tests.kernels.step_checks import check_step

for size in [(2, 1, 1), (13, 0, 50), (21, 37, 45), (9, 150, 40)]:
    check_step("cpu", *size)
if LANES == 4:
    energy = random_energy(7)
    spins = ebm.sample(energy, 20_000, method="tempering", seed=0)
    assert reference.largest_moment_z(energy, spins) < 5
print(LANES)
"""

_TARGETS = {"generic": ""}
if platform.machine() == "x86_64" and LANES == 16:
    _TARGETS["haswell"] = "+avx,+avx2,+fma"


@pytest.fixture(scope="module")
def runs():
    """Compiling is most of the time and takes one core, so the targets run side by side."""
    with ThreadPoolExecutor() as pool:
        return {
            name: pool.submit(
                run_python, "-c", _CHECKS, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features
            )
            for name, features in _TARGETS.items()
        }


def test_generic_target(runs):
    assert runs["generic"].result().split() == ["4"]


@pytest.mark.skipif("haswell" not in _TARGETS, reason="needs AVX-512")
def test_avx2_target(runs):
    assert runs["haswell"].result().split() == ["8"]
