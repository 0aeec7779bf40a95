"""The one call that draws samples, by whichever method suits the energy."""

import numpy as np

from numba_ebm.backends import select_backend
from numba_ebm.checks import Seed, one_of, random_source, whole_number
from numba_ebm.energies import CategoricalEnergy, Energy, check_energy
from numba_ebm.energies.enumeration import all_energies, decode_states
from numba_ebm.kernels.arrays import Array
from numba_ebm.sampling.chains import run_chains

_ENUMERATE_BELOW = 20


def sample(
    energy: Energy | CategoricalEnergy,
    n_samples: int,
    *,
    method: str = "auto",
    seed: Seed = None,
    device: str = "cpu",
) -> Array:
    """Draw configurations from p(s) ∝ exp(-E(s)).

    Parameters
    ----------
    energy : Energy or CategoricalEnergy
        The latter is always sampled by Gibbs chains.
    n_samples : int
        M.
    method : {"auto", "enumerate", "metropolis", "tempering"}
        "auto" enumerates below N = 20, which gives exact and independent samples, and runs
        Metropolis from there on. "tempering" is for glassy or ordered energies. `run_chains`
        has the chains' settings and diagnostics.
    seed : int or numpy.random.Generator, optional
    device : {"cpu", "cuda"}
        Where chains run. Enumeration always runs on the CPU.

    Returns
    -------
    ndarray of int8, shape (M, N)
        Spins ±1, or a categorical energy's codes.

    Warns
    -----
    MixingWarning
        If the chains have not mixed.
    """
    n_samples = whole_number("n_samples", n_samples, 1)
    one_of("method", method, ("auto", "enumerate", "metropolis", "tempering"))
    if method == "enumerate" or not isinstance(energy, CategoricalEnergy):
        check_energy(energy)
        select_backend(device)
    is_small = isinstance(energy, Energy) and energy.n_spins < _ENUMERATE_BELOW
    if isinstance(energy, Energy) and (method == "enumerate" or (method == "auto" and is_small)):
        rng, energies = random_source(seed), all_energies(energy)
        weights = np.exp(energies.min() - energies)
        states = rng.choice(len(weights), n_samples, p=weights / weights.sum())
        return decode_states(states, energy.n_spins)
    tempering = method == "tempering"
    return run_chains(energy, n_samples, tempering=tempering, seed=seed, device=device).spins
