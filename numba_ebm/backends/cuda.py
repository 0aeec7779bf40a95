"""The CUDA backend. A training step is four launches, and copies nothing to or from the host."""

import numpy as np

from numba_ebm.backends.gpu import DeviceArray, Launcher, upload, upload_bundle, zeros
from numba_ebm.backends.interface import Backend, Layout, evaluation_work, spans
from numba_ebm.data import Samples, as_samples
from numba_ebm.kernels.arrays import Array, EnergyArrays, Offsets, OptimizerState, Probe, Update
from numba_ebm.kernels.cuda import backward, forward, sampling
from numba_ebm.kernels.cuda.tiles import ABSORBED, TILE
from numba_ebm.kernels.cuda.toolkit import cuda
from numba_ebm.kernels.terms import site_terms

_LAUNCH_WORK = 2**33
_SCRATCH_ENTRIES = 2**25
_THREADS = 64  # in a block of the kernels that need no tiles; small, to reach many processors
_MONTE_CARLO_SAMPLES = 2**16  # a launch; float32 sums stay accurate this far


def _blocks(count: int, per_block: int) -> int:
    return max(1, -(-count // per_block))


class CudaTrainer:
    def __init__(self, samples: Samples, layout: Layout, largest_batch: int) -> None:
        n_spins, hidden = layout.n_spins, layout.hidden
        self._layout, self._offsets = layout, Offsets(*np.cumsum(layout.lengths[:4]).tolist())
        self._inputs = {
            "spins": upload(samples.spins),
            "weights": upload(samples.weights.astype(np.float32)),
            "order": upload(np.arange(len(samples.spins))),
        }
        self._state = zeros(ABSORBED + 1, layout.size)
        self._row_work, self._queued_work = n_spins * (hidden + n_spins), 0
        most_rows = min(_SCRATCH_ENTRIES // (n_spins + hidden), _LAUNCH_WORK // self._row_work)
        self._rows = min(largest_batch, max(most_rows, TILE))
        self._batch = zeros(self._rows, n_spins, dtype=np.int8)
        self._z, self._slopes = zeros(self._rows, max(hidden, 1)), zeros(self._rows, n_spins)
        self._by_row = zeros(2, self._rows)
        self._gather = Launcher(forward.gather_and_preactivate, (TILE, TILE))
        self._forward = Launcher(forward.add_loss_and_set_slopes, (TILE, TILE))
        self._backward = Launcher(backward.add_gradient, (TILE, TILE))
        self._update = Launcher(backward.apply_update, _THREADS)

    def write(self, name: str, values: Array) -> None:
        if name in self._inputs:
            target = self._inputs[name]
        elif name == "absorbed":
            target = self._state[ABSORBED][self._offsets.couplings : self._offsets.weights]
        else:
            target = self._state[OptimizerState._fields.index(name)]
        target.copy_to_device(np.require(values, target.dtype, ["C", "W"]))

    def read(self, name: str) -> Array:
        return self._state[OptimizerState._fields.index(name)].copy_to_host()

    def _load_rows(self, first: int, n_rows: int) -> tuple[object, ...]:
        """Gather a batch, and return the leading arguments of the kernels that take its flips."""
        model = (n_rows, self._state, self._offsets)
        blocks = _blocks(n_rows, TILE) * _blocks(self._layout.hidden, forward.UNITS_PER_BLOCK)
        self._gather(
            blocks, *self._inputs.values(), first, *model, self._batch, self._by_row, self._z
        )
        return self._batch, self._z, *model

    def accumulate(self, start: int, stop: int, scale: float, backward: bool) -> None:
        layout = self._layout
        site_tiles = _blocks(layout.n_spins, TILE)
        gradient_tiles = -(-layout.hidden // TILE) + site_tiles * layout.has_pairs
        outputs = (layout.screening, np.float32(scale), self._slopes, self._by_row)
        for first, last in spans(start, stop, self._rows):
            loaded, row_tiles = self._load_rows(first, last - first), _blocks(last - first, TILE)
            self._forward(row_tiles * site_tiles, *loaded, *outputs)
            if backward:
                self._backward(row_tiles * gradient_tiles, *loaded, self._slopes)
            # Ctrl-C has to wait for whatever is queued.
            self._queued_work += (last - first) * self._row_work
            if self._queued_work > 8 * _LAUNCH_WORK:
                cuda.synchronize()
                self._queued_work = 0

    def update(self, step: Update) -> None:
        self._update(_blocks(self._layout.size, _THREADS), self._state, step)

    def take_loss(self) -> float:
        losses = self._by_row[forward.LOSS]
        total = float(losses.copy_to_host().sum(dtype=float))
        losses.copy_to_device(np.zeros(self._rows, np.float32))
        return total

    def flip_energies(self) -> Array:
        """Of all rows, in order."""
        flips = np.empty(self._inputs["spins"].shape)
        launch = Launcher(forward.set_flip_energies, (TILE, TILE))
        for first, last in spans(0, len(flips), self._rows):
            blocks = _blocks(last - first, TILE) * _blocks(self._layout.n_spins, TILE)
            launch(blocks, *self._load_rows(first, last - first), self._slopes)
            flips[first:last] = self._slopes.copy_to_host()[: last - first]
        return flips


def dense_flips(energy: EnergyArrays, spins: Array) -> Array:
    if not len(spins):
        return np.empty(spins.shape)
    hidden, n_spins = energy.weights.shape
    trainer = CudaTrainer(as_samples(spins), Layout(n_spins, hidden, True, True), len(spins))
    pairs = energy.couplings[np.triu_indices(n_spins, 1)]
    parts = (energy.fields, pairs, energy.weights.T.ravel(), energy.biases, energy.readout)
    trainer.write("parameters", np.concatenate(parts))
    return trainer.flip_energies()


class CudaChains:
    def __init__(self, energy: EnergyArrays, betas: Array, start: Array, key: np.uint64) -> None:
        self._energy, self._terms = upload_bundle(energy), upload_bundle(site_terms(energy))
        self._shape = (len(betas), len(start))
        columns = len(betas) * len(start)
        self._state: DeviceArray = sampling.Replicas(
            key=key,
            betas=upload(betas.astype(np.float32)),
            spins=upload(np.tile(start.T.astype(np.float32), len(betas))),
            preactivations=zeros(max(len(energy.biases), 1), columns),
            energies=zeros(columns),
            accepted=zeros(columns, dtype=np.int64),
            swapped=zeros(columns, dtype=np.int64),
        )
        self._blocks = _blocks(columns, _THREADS)
        self._sweep = Launcher(sampling.sweep_replicas, _THREADS)
        self._exchange = Launcher(sampling.exchange_replicas, _THREADS)

    def advance(self, first: int, last: int) -> None:
        if self._shape[0] == 1:
            self._sweep(self._blocks, self._energy, self._terms, first, last, self._state)
        else:
            for sweep in range(first, last):
                self._sweep(self._blocks, self._energy, self._terms, sweep, sweep + 1, self._state)
                self._exchange(self._blocks, sweep, self._state)
        cuda.synchronize()

    def spins(self) -> Array:
        return self._state.spins.copy_to_host()[:, : self._shape[1]].T.astype(np.int8)

    def energies(self) -> Array:
        return self._state.energies.copy_to_host().reshape(self._shape)

    def take_counts(self) -> tuple[float, Array]:
        counters = (self._state.accepted, self._state.swapped)
        accepted, swapped = (counter.copy_to_host().reshape(self._shape) for counter in counters)
        for counter in counters:
            counter.copy_to_device(np.zeros(counter.shape, np.int64))
        return float(accepted[0].sum()), swapped[:-1].sum(axis=1, dtype=float)


def moment_sums(energy: EnergyArrays, probe: Probe, n_samples: int) -> Array:
    n_spins, total = len(probe.means), np.zeros((2, len(probe.subsets)))
    affordable = _LAUNCH_WORK // (evaluation_work(energy) + probe.subsets.size) + 1
    length = min(n_samples, _MONTE_CARLO_SAMPLES, _SCRATCH_ENTRIES // n_spins, affordable)
    features, energies, sums = zeros(n_spins, length), zeros(length), zeros(*total.shape)
    model, probe = upload_bundle(energy), upload_bundle(probe)
    draw = Launcher(sampling.draw_reference_samples, _THREADS)
    add = Launcher(sampling.add_moment_sums, _THREADS)
    subset_blocks = _blocks(total.shape[1] * sampling.WARP, _THREADS)
    for first, last in spans(0, n_samples if total.size else 0, length):
        count = last - first
        draw(_blocks(count, _THREADS), model, probe, first, count, features, energies)
        add(subset_blocks, probe.subsets, count, features, energies, sums)
        total += sums.copy_to_host()
        sums.copy_to_device(np.zeros(total.shape, np.float32))
    return total


BACKEND = Backend(
    CudaTrainer, CudaChains, moment_sums, dense_flips, default_chains=4096, launch_work=_LAUNCH_WORK
)
