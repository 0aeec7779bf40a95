"""Filling in missing spins by drawing them from a model, given the rest of their row."""

import math
from dataclasses import replace

import numpy as np

from numba_ebm.backends.cpu import BACKEND, CpuChains
from numba_ebm.backends.interface import evaluation_work, spans
from numba_ebm.data import Samples
from numba_ebm.energies import Energy, check_energy
from numba_ebm.kernels.arrays import Array

_MOST_ENTRIES = 2**22


def guess_missing(spins: Array, means: Array, rng: np.random.Generator) -> Array:
    """A copy in which each missing spin is drawn by its column's mean."""
    filled, (rows, columns) = spins.copy(), np.nonzero(spins == 0)
    filled[rows, columns] = np.where(rng.uniform(-1, 1, len(rows)) < means[columns], 1, -1)
    return filled


def redraw(
    energy: Energy, observed: Array, filled: Array, sweeps: int, rng: np.random.Generator
) -> None:
    """Run Metropolis sweeps, in place, over the entries of ``filled`` where ``observed`` is 0."""
    arrays, incomplete = check_energy(energy), np.flatnonzero(~observed.all(axis=1))
    affordable = BACKEND.launch_work // (evaluation_work(arrays) * sweeps)
    for first, last in spans(
        0, len(incomplete), max(min(affordable, _MOST_ENTRIES // energy.n_spins), 256)
    ):
        rows = incomplete[first:last]
        chains = CpuChains(arrays, np.ones(1), filled[rows], rng.integers(2**64, dtype=np.uint64))
        chains.hold(observed[rows] != 0)
        chains.advance(0, sweeps)
        filled[rows] = chains.spins()


class Completion:
    """Samples with their gaps filled. Each incomplete row may be copied, to average its draws."""

    def __init__(self, samples: Samples, least_rows: int, rng: np.random.Generator) -> None:
        self.observed_share = np.count_nonzero(samples.spins) / samples.spins.size
        is_whole = samples.spins.all(axis=1)
        shares = samples.weights / samples.weights.sum()
        copies = np.where(is_whole, 1, np.maximum(np.round(least_rows * shares), 1)).astype(int)
        rows = np.repeat(np.arange(len(copies)), copies)
        copied = samples.take(
            rows, (samples.weights / copies)[rows], (samples.counts / copies)[rows]
        )
        self._observed = copied.spins
        self.samples = replace(copied, spins=guess_missing(copied.spins, samples.mean_spins, rng))
        self._sweeps = math.ceil(3 * (1 - self.observed_share)) + 1

    def redraw(self, energy: Energy, rng: np.random.Generator) -> None:
        redraw(energy, self._observed, self.samples.spins, self._sweeps, rng)
