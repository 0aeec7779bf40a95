"""Every CUDA kernel against the reference. ``test_cuda.py`` runs these in a process of their own.

Sizes avoid multiples of the tiles. The simulator takes about a second a block, so larger cases
run on a real GPU only.
"""

import os

import numpy as np
import pytest

import numba_ebm as ebm
from numba_ebm.backends import select_backend
from numba_ebm.energies import check_energy
from tests import reference
from tests.builders import random_energy, random_network, random_pairwise, random_spins
from tests.kernels.step_checks import check_step

SIMULATED = os.getenv("NUMBA_ENABLE_CUDASIM") == "1"
real_gpu = pytest.mark.skipif(SIMULATED, reason="needs a GPU")

if SIMULATED and hasattr(os, "sched_setaffinity"):
    # The simulator's threads pass the GIL around, which is two to three times faster on one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


@pytest.mark.parametrize(
    "energy",
    [random_pairwise(5), random_network(3, 18, scale=5.0), random_energy(18, 3)],
    ids=["pairwise", "steep network", "hybrid with terms"],
)
def test_flip_energies(energy):
    spins = random_spins(7, energy.n_spins)
    expected = reference.flip_energies(energy, spins)
    np.testing.assert_allclose(energy.flip_energies(spins, "cuda"), expected, atol=2e-5)


@pytest.mark.parametrize(
    "case",
    [
        {"n_spins": 19, "hidden": 18, "n_samples": 17},
        {"n_spins": 5, "hidden": 0, "n_samples": 3, "fields": False},
        {"n_spins": 4, "hidden": 5, "n_samples": 9, "fields": False, "pairs": False, "scale": 9.0},
        {"n_spins": 3, "hidden": 2, "n_samples": 5, "screening": True},
    ],
    ids=["hybrid", "pairwise", "steep network", "screening"],
)
def test_step(case):
    check_step("cuda", **case)


@real_gpu
@pytest.mark.parametrize("size", [(64, 128, 1024), (133, 520, 77), (70, 4099, 300), (515, 0, 999)])
def test_large_step(size):
    check_step("cuda", *size)


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": ebm.SGD(0.2, 12, 6), "absorber": True},
        {"optimizer": ebm.Adam(0.02, 7, 1), "l2": 0.1, "weights": np.arange(12)},
    ],
    ids=["SGD with the absorber", "Adam with weights"],
)
def test_a_fit_matches_the_cpus(options):
    cpu, gpu = (
        ebm.fit(random_spins(12, 5), hidden=3, seed=0, device=device, **options)
        for device in ("cpu", "cuda")
    )
    assert np.abs(cpu.couplings).max() > 0.02
    np.testing.assert_allclose(gpu.couplings, cpu.couplings, atol=1e-4)
    np.testing.assert_allclose(gpu.history["loss"], cpu.history["loss"], rtol=1e-5)


@real_gpu
@pytest.mark.parametrize("model", ["pairwise", "hybrid"])
def test_a_default_fit_matches_the_cpus(model):
    spins = ebm.sample(ebm.random_generator(16, seed=0), 10_000, seed=0)
    cpu, gpu = (ebm.fit(spins, model, seed=0, device=device) for device in ("cpu", "cuda"))
    assert ebm.reconstruction_error(gpu.couplings, cpu.couplings) < 0.05


@pytest.mark.parametrize("betas", [[1.0], [1.0, 0.6, 0.1]])
def test_chains_take_the_cpus_path(betas):
    """The CPU's sampler is checked against enumeration, and both draw the same numbers."""
    energy, start = random_energy(6, 3), random_spins(23, 6)
    cpu, gpu = (
        select_backend(device).chains(check_energy(energy), np.array(betas), start, np.uint64(7))
        for device in ("cpu", "cuda")
    )
    for chains in (cpu, gpu):
        chains.advance(0, 2)
        chains.take_counts()
        chains.advance(2, 5)
    np.testing.assert_array_equal(gpu.spins(), cpu.spins())
    np.testing.assert_allclose(gpu.energies()[0], reference.energy(energy, gpu.spins()), atol=1e-5)
    for ours, theirs in zip(gpu.take_counts(), cpu.take_counts(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@real_gpu
@pytest.mark.parametrize("method", ["metropolis", "tempering"])
def test_samples_match_enumeration(method):
    energy = random_energy(9)
    spins = ebm.sample(energy, 100_000, method=method, seed=0, device="cuda")
    assert reference.largest_moment_z(energy, spins) < 5


def test_monte_carlo_coefficients():
    energy, subsets, means = random_energy(5, 3), [(), (1,), (0, 4), (1, 2, 3)], np.arange(5) / 8
    cpu, gpu = (
        ebm.fourier.monte_carlo(energy, subsets, means, n_samples=201, seed=0, device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.values, cpu.values, atol=1e-5)
    np.testing.assert_allclose(gpu.standard_errors, cpu.standard_errors, rtol=1e-4)
    exact = [reference.coefficient(energy, sites, means) for sites in subsets]
    assert np.all(np.abs(gpu.values - exact) < 4 * gpu.standard_errors)


def test_running_out_of_memory_says_what_to_do(monkeypatch):
    from numba_ebm.kernels.cuda.toolkit import cuda

    def refuse(array):
        raise RuntimeError("[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY")

    monkeypatch.setattr(cuda, "to_device", refuse)
    with pytest.raises(ebm.DeviceError, match=r"too little free memory.*fewer samples"):
        ebm.fit(random_spins(12, 5), optimizer=ebm.SGD(), device="cuda")
