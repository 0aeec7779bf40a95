"""Numba fixes its choice of simulator or GPU at import, so each test starts a fresh process."""

import importlib.util
import shutil

import pytest

from tests.builders import run_python

CHECKS = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/cuda/checks.py")


def test_kernels_in_the_simulator():
    output = run_python(*CHECKS, NUMBA_ENABLE_CUDASIM="1", NUMBA_NUM_THREADS="1", PYTEST_ADDOPTS="")
    assert "passed" in output


def test_kernels_on_a_gpu():
    probe = "from numba import cuda; print(cuda.is_available())"
    if not shutil.which("nvidia-smi") or run_python("-c", probe).strip() != "True":
        pytest.skip("there is no GPU")
    assert "skipped" not in run_python(*CHECKS, PYTEST_ADDOPTS="")


@pytest.mark.skipif(not importlib.util.find_spec("numba_cuda"), reason="needs the extra ptx")
def test_kernels_compile_without_float64_or_spills():
    rows = [line.split(" | ") for line in run_python("-m", "benchmarks.ptx").splitlines()[2:]]
    assert len(rows) == 9
    for name, *_, stack, spills, doubles in rows:
        assert (stack, spills, doubles) == ("0", "0", "0 |"), name


def test_the_cpu_path_never_imports_cuda():
    code = """
import sys, numpy, numba_ebm as ebm
ebm.Pairwise([[0, 1], [1, 0]]).flip_energies([[1, 1]])
print([name for name in sys.modules if name.startswith("numba.cuda")])
"""
    assert run_python("-c", code).strip() == "[]"


def test_a_missing_gpu_is_an_error_that_says_what_to_do():
    code = """
import numba_ebm as ebm
try:
    ebm.fit([[0, 1], [1, 1]], device="cuda")
except ebm.DeviceError as error:
    print(error)
"""
    message = run_python("-c", code, CUDA_VISIBLE_DEVICES="")
    assert "no usable NVIDIA GPU" in message
    assert 'device="cpu"' in message
