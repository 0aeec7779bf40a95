"""The CPU backend. It uses as many threads as Numba is set to when a job starts."""

import numba
import numpy as np

from numba_ebm.backends.categorical import CategoricalTrainer
from numba_ebm.backends.host import LAUNCH_WORK, HostTrainer
from numba_ebm.backends.interface import Backend, Layout, Trainer, evaluation_work, spans
from numba_ebm.data import Samples, row_blocks
from numba_ebm.kernels.arrays import Array, EnergyArrays, Probe
from numba_ebm.kernels.cpu import (
    double_precision,
    metropolis,
    monte_carlo,
    packing,
    pseudolikelihood,
    workspace,
)
from numba_ebm.kernels.cpu.lane_energy import pad_energy
from numba_ebm.kernels.cpu.simd import LANES, aligned_zeros, round_up
from numba_ebm.kernels.terms import site_terms
from numba_ebm.threads import numba_threads

_LEAST_ROWS_PER_WORKER = 16  # below this, a worker's own gradient costs more than it saves
# On a busy machine, waiting for a second thread can cost a small step many times its work.
_LEAST_WORK_PER_WORKER = 2**17


class SpinTrainer(HostTrainer):
    def __init__(self, samples: Samples, layout: Layout, largest_batch: int) -> None:
        super().__init__(samples, layout)
        n_spins, hidden = layout.n_spins, layout.hidden
        row_work = n_spins * (hidden + (n_spins + len(layout.terms)) // 8 + 16)
        busy = min(
            largest_batch // _LEAST_ROWS_PER_WORKER,
            largest_batch * row_work // _LEAST_WORK_PER_WORKER,
        )
        workers = min(numba.get_num_threads(), max(busy, 1))
        tables, self._sums, self._tiles = workspace.allocate(
            n_spins, hidden, layout.has_pairs, layout.terms, workers, largest_batch
        )
        self._tables = tables._replace(screening=layout.screening)
        rows = LAUNCH_WORK // row_work
        self._rows_per_launch = round_up(rows + 1, workers * self._tiles.spins.shape[1])

    def accumulate(self, start: int, stop: int, scale: float, backward: bool) -> None:
        n_spins, tables, sums = self._spins.shape[1], self._tables, self._sums
        steep = packing.pack_tables(self._parameters, self._vectors["absorbed"], n_spins, tables)
        for first, last in spans(start, stop, self._rows_per_launch):
            rows = self._vectors["order"][first:last]
            with numba_threads(len(sums.loss)):
                pseudolikelihood.add_loss_and_gradient(
                    self._spins,
                    self._weights,
                    rows,
                    tables,
                    steep or None,
                    backward,
                    self._tiles,
                    sums,
                )
        if backward:
            packing.drain_sums(sums, tables, n_spins, scale, self._gradient)

    def take_loss(self) -> float:
        loss = float(self._sums.loss[:, 0].sum())
        self._sums.loss[:, 0] = 0
        return loss


def trainer(samples: Samples, layout: Layout, largest_batch: int) -> Trainer:
    return (CategoricalTrainer if layout.letters else SpinTrainer)(samples, layout, largest_batch)


class CpuChains:
    def __init__(self, energy: EnergyArrays, betas: Array, start: Array, key: np.uint64) -> None:
        self._energy, self._terms = pad_energy(energy), site_terms(energy)
        self._betas = betas.astype(np.float32)
        self._chains, self._n_spins = start.shape
        groups, replicas = -(-self._chains // LANES), len(betas)
        units, sites = self._energy.weights.shape
        # Spare lanes are filled, but never read.
        self._groups = metropolis.Groups(
            key=key,
            n_chains=self._chains,
            spins=aligned_zeros(groups, replicas, sites, LANES),
            energies=aligned_zeros(groups, replicas, LANES),
            accepted=aligned_zeros(groups, LANES),
            swapped=aligned_zeros(groups, replicas, LANES),
            held=aligned_zeros(groups, self._n_spins * LANES),
            draws=aligned_zeros(groups, self._n_spins * LANES),
            local_fields=aligned_zeros(groups, sites, LANES),
            preactivations=aligned_zeros(groups, units, LANES),
        )
        self._groups.spins[:, :, : self._n_spins] = self._by_group(start)[:, None]

    def hold(self, is_held: Array) -> None:
        """Keep the marked spins, of shape (chains, N), from flipping."""
        self._groups.held[:] = self._by_group(is_held).reshape(self._groups.held.shape)

    def _by_group(self, array: Array) -> Array:
        """From shape (chains, N) to (groups, N, LANES)."""
        return np.resize(array, (len(self._groups.spins), LANES, self._n_spins)).swapaxes(1, 2)

    def _by_chain(self, array: Array) -> Array:
        """From shape (groups, K, LANES) to (chains, K)."""
        return array.swapaxes(1, 2).reshape(-1, array.shape[1])[: self._chains]

    def advance(self, first: int, last: int) -> None:
        metropolis.advance_chains(self._energy, self._terms, self._betas, first, last, self._groups)

    def spins(self) -> Array:
        return self._by_chain(self._groups.spins[:, 0, : self._n_spins].astype(np.int8))

    def energies(self) -> Array:
        return self._by_chain(self._groups.energies).T.copy()

    def take_counts(self) -> tuple[float, Array]:
        accepted = self._groups.accepted.ravel()[: self._chains].sum(dtype=float)
        swapped = self._by_chain(self._groups.swapped).sum(axis=0, dtype=float)[:-1]
        self._groups.accepted[:] = self._groups.swapped[:] = 0
        return float(accepted), swapped


def moment_sums(energy: EnergyArrays, probe: Probe, n_samples: int) -> Array:
    workers, tile = numba.get_num_threads(), monte_carlo.TILE_SAMPLES
    padded = pad_energy(energy)
    units, sites = padded.weights.shape
    scratch = monte_carlo.Scratch(
        spins=aligned_zeros(workers, sites, tile),
        features=aligned_zeros(workers, len(probe.means) + 1, tile),
        local_fields=aligned_zeros(workers, sites, tile),
        preactivations=aligned_zeros(workers, units, tile),
        energies=aligned_zeros(workers, tile),
    )
    scratch.features[:, -1] = 1
    sums = np.zeros((workers, 2, len(probe.subsets)))
    work = (evaluation_work(energy) + probe.subsets.size) // 4 + 1
    for first, last in spans(0, n_samples, round_up(LAUNCH_WORK // work + 1, workers * tile)):
        monte_carlo.add_moment_sums(padded, probe, first, last, scratch, sums)
    return sums.sum(axis=0)


def dense_flips(energy: EnergyArrays, spins: Array) -> Array:
    flips, factors = np.empty(spins.shape), double_precision.flip_factors(energy.weights)
    for rows in row_blocks(len(spins), spins.shape[1] + len(energy.biases)):
        s = spins[rows].astype(float)
        flips[rows] = 2 * s * (energy.fields + s @ energy.couplings)
        if len(energy.biases):
            z = s @ energy.weights.T + energy.biases
            double_precision.add_network_flips(energy, factors, s, z, flips[rows])
    return flips


BACKEND = Backend(
    trainer, CpuChains, moment_sums, dense_flips, default_chains=128, launch_work=LAUNCH_WORK
)
