"""Metropolis chains, with or without parallel tempering, that tune and check themselves."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from numba_ebm.backends import select_backend
from numba_ebm.backends.categorical import GibbsChains
from numba_ebm.backends.interface import Backend, Chains, evaluation_work, spans
from numba_ebm.checks import Seed, flag, random_source, whole_number
from numba_ebm.energies import CategoricalEnergy, Energy, check_energy
from numba_ebm.errors import MixingWarning
from numba_ebm.kernels.arrays import Array, CategoricalArrays, EnergyArrays
from numba_ebm.sampling.diagnostics import worst_mixing

_LEAST_DRAWS = 64  # of each chain; fewer would say nothing about mixing
_THINNINGS = (4, 8, 16, 32, 64, 128, 256)
_NEARLY_INDEPENDENT = 1.5  # an autocorrelation time, in draws
_MIXED_R_HAT = 1.05
_MIXED_TIME = 10.0
_MOST_REPLICAS = 64


@dataclass(frozen=True)
class ChainRun:
    """Samples from Markov chains, and the evidence that they can be trusted.

    Attributes
    ----------
    spins : ndarray of int8, shape (M, N)
        Consecutive rows come from different chains.
    acceptance : float
        The share of flip attempts that flipped the spin.
    r_hat : float
        The largest split R-hat among the spins and the energy; 1 when chains agree.
    effective_samples : float
        The smallest effective sample size among the spins and the energy; at most M.
    mixed : bool
        Whether R-hat is at most 1.05 and a tenth of the samples are effective.
    thin : int
        Sweeps between two samples of a chain.
    betas : ndarray, shape (K,)
        The replicas' inverse temperatures, from 1 down.
    swap_acceptance : ndarray, shape (K - 1,)
        The share of exchanges accepted between neighbouring replicas.
    """

    spins: Array
    acceptance: float
    r_hat: float
    effective_samples: float
    mixed: bool
    thin: int
    betas: Array
    swap_acceptance: Array


class _Walk:
    """Chains from random starts, with a count of their sweeps."""

    def __init__(
        self,
        backend: Backend,
        energy: EnergyArrays | CategoricalArrays,
        betas: Array,
        chains: int,
        rng: np.random.Generator,
    ) -> None:
        self._shape, self._sweeps = (chains, len(energy.fields)), 0
        if isinstance(energy, CategoricalArrays):
            start = rng.integers(energy.fields.shape[1], size=self._shape, dtype=np.int8)
            self.chains: Chains = GibbsChains(energy, start, rng.integers(2**64, dtype=np.uint64))
            work = energy.couplings[..., 0].size + 4 * energy.weights.size + 40 * energy.fields.size
        else:
            start = 2 * rng.integers(2, size=self._shape, dtype=np.int8) - 1
            self.chains = backend.chains(energy, betas, start, rng.integers(2**64, dtype=np.uint64))
            work = evaluation_work(energy)
        self._longest = backend.launch_work // (work * chains * len(betas))

    def advance(self, sweeps: int) -> None:
        for first, last in spans(self._sweeps, self._sweeps + sweeps, self._longest):
            self.chains.advance(first, last)
        self._sweeps += sweeps

    def record(self, draws: int, thin: int) -> tuple[Array, float, float]:
        """Spins of shape (draws, chains, N), their R-hat and their autocorrelation time."""
        spins = np.empty((draws, *self._shape), np.int8)
        energies = np.empty(spins.shape[:2])
        for draw in range(draws):
            self.advance(thin)
            spins[draw], energies[draw] = self.chains.spins(), self.chains.energies()[0]
        return spins, *worst_mixing([energies, *np.moveaxis(spins, 2, 0)])


def _choose_thin(walk: _Walk, n_spins: int) -> int:
    """The least thinning whose pilot draws are nearly independent. Pilots add to the burn-in."""
    # The worst of N noisy estimates grows with log N, even if the draws are independent.
    allowed = _NEARLY_INDEPENDENT + 0.15 * math.log(max(n_spins / 64, 1))
    needed = 0.0
    for thin in _THINNINGS[:-1]:
        if thin >= needed:
            _, _, time = walk.record(_LEAST_DRAWS, thin)
            if time <= allowed:
                return thin
            needed = thin * time / 2
    return _THINNINGS[-1]


def _choose_ladder(backend: Backend, energy: EnergyArrays, rng: np.random.Generator) -> Array:
    """Inverse temperatures from 1 to 0, between which swaps succeed about equally often.

    A swap's chance depends on the step in β times the energy's spread, so the rungs are evenly
    spaced in the integral of that spread, as a pilot run measures it.
    """
    scale = sum(np.abs(part).sum() for part in (*energy[:2], energy.readout, energy.term_values))
    pilot_betas = np.append(np.geomspace(1, 1 / max(scale, 10), 23), 0)
    walk = _Walk(backend, energy, pilot_betas, 64, rng)
    walk.advance(200)
    spread = walk.chains.energies().std(axis=1) + 1e-9
    steps = -np.diff(pilot_betas) * (spread[1:] + spread[:-1]) / 2
    length = np.append(0, np.cumsum(steps))
    replicas = min(math.ceil(length[-1]) + 1, _MOST_REPLICAS)
    return np.interp(np.linspace(0, length[-1], replicas), length, pilot_betas)


def run_chains(
    energy: Energy | CategoricalEnergy,
    n_samples: int,
    *,
    tempering: bool = False,
    chains: int | None = None,
    burn_in: int = 500,
    thin: int | None = None,
    seed: Seed = None,
    device: str = "cpu",
) -> ChainRun:
    """Sample with parallel Metropolis chains, and report how well they mixed.

    Parameters
    ----------
    energy : Energy or CategoricalEnergy
        The latter is sampled by Gibbs sweeps, on the CPU and without tempering.
    n_samples : int
        M. Each chain makes at least 64 draws for the diagnostics, however few are returned.
    tempering : bool
        Give each chain replicas at higher temperatures, on a ladder chosen by a pilot run.
    chains : int, optional
        128 on the CPU and 4,096 on a GPU by default.
    burn_in : int
        Sweeps discarded at the start. A sweep attempts each of the N flips once.
    thin : int, optional
        Sweeps between draws. By default, pilot runs choose between 4 and 256.
    seed : int or numpy.random.Generator, optional
        The samples do not depend on the number of threads.
    device : {"cpu", "cuda"}

    Returns
    -------
    ChainRun

    Warns
    -----
    MixingWarning
        If the chains have not mixed.
    """
    if isinstance(energy, CategoricalEnergy) and (tempering or device != "cpu"):
        raise ValueError("a categorical energy is sampled on the CPU, and without tempering")
    arrays = energy._arrays if isinstance(energy, CategoricalEnergy) else check_energy(energy)
    backend, rng, n_spins = select_backend(device), random_source(seed), len(arrays.fields)
    n_samples = whole_number("n_samples", n_samples, 1)
    chains = backend.default_chains if chains is None else whole_number("chains", chains, 1)
    burn_in = whole_number("burn_in", burn_in, 0)
    thin = None if thin is None else whole_number("thin", thin, 1)

    betas = (
        _choose_ladder(backend, check_energy(energy), rng)
        if flag("tempering", tempering)
        else np.ones(1)
    )
    walk = _Walk(backend, arrays, betas, chains, rng)
    walk.advance(burn_in)
    thin = thin or _choose_thin(walk, n_spins)
    walk.chains.take_counts()
    draws = max(-(-n_samples // chains), _LEAST_DRAWS)
    spins, r_hat, time = walk.record(draws, thin)
    accepted, swapped = walk.chains.take_counts()

    sweeps = draws * thin * chains
    run = ChainRun(
        spins=spins.reshape(-1, n_spins)[-n_samples:],
        acceptance=accepted / (sweeps * n_spins),
        r_hat=r_hat,
        effective_samples=n_samples / time,
        mixed=r_hat <= _MIXED_R_HAT and time <= _MIXED_TIME,
        thin=thin,
        betas=betas,
        swap_acceptance=swapped / (sweeps / 2),
    )
    if not run.mixed:
        remedy = (
            "more burn_in and thin in run_chains"
            if tempering or isinstance(energy, CategoricalEnergy)
            else 'method="tempering"'
        )
        warnings.warn(
            f"the chains have not mixed: R-hat is {r_hat:.3g}, and {run.effective_samples:.0f} of "
            f"{n_samples} samples are effective; try {remedy}",
            MixingWarning,
            stacklevel=2,
        )
    return run
