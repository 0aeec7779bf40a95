"""The kernels again, compiled for narrower vectors than this processor may have."""

import platform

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


def test_generic_target():
    output = run_python("-c", _CHECKS, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert output.split() == ["4"]


@pytest.mark.skipif(platform.machine() != "x86_64" or LANES != 16, reason="needs AVX-512")
def test_avx2_target():
    features = "+avx,+avx2,+fma"
    output = run_python("-c", _CHECKS, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=features)
    assert output.split() == ["8"]
