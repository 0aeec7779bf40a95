"""Training and sampling categorical models, which run on the CPU only."""

import numba
import numpy as np
from scipy.sparse import csr_array

from numba_ebm.backends.host import LAUNCH_WORK, HostTrainer
from numba_ebm.backends.interface import Layout, spans
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array, CategoricalArrays
from numba_ebm.kernels.cpu.letters import advance_gibbs_chains
from numba_ebm.kernels.cpu.potts import SPACING, Batch, Network, Scratch, add_site_losses
from numba_ebm.kernels.cpu.simd import LANES, aligned_zeros, round_up
from numba_ebm.kernels.formulas import WEIGHT_LIMIT

_LARGEST_SAMPLED_WEIGHT = 300.0  # e^{2W} must stay inside float64


class CategoricalTrainer(HostTrainer):
    def __init__(self, samples: Samples, layout: Layout, largest_batch: int) -> None:
        super().__init__(samples, layout)
        self._layout, n_sites, q = layout, layout.n_spins, layout.letters
        self._workers = workers = min(numba.get_num_threads(), n_sites)
        self._shape = (n_sites, 1 + round_up(q, 4), round_up(layout.hidden, LANES))
        table = (workers, n_sites * (q + 1) + 1, round_up(q, LANES))
        self._scratch = Scratch(
            table=aligned_zeros(*table),
            sums=aligned_zeros(*table),
            starts=np.zeros((workers * SPACING, round_up(n_sites, 4)), np.int32),
            logits=aligned_zeros(workers * SPACING, table[2]),
            reciprocals=aligned_zeros(workers * SPACING, *self._shape[1:]),
        )
        self._mirror, self._loss = np.zeros_like(self._gradient.couplings), 0.0

    def _network(self, letters: Array) -> tuple[Network, bool, csr_array]:
        """The padded network on a batch, whether it is steep, and the batch's indicators."""
        (n_sites, rows, units), q, hidden = self._shape, self._layout.letters, self._layout.hidden
        weights, factors, readout = (
            aligned_zeros(*self._shape),
            aligned_zeros(*self._shape),
            aligned_zeros(units),
        )
        weights[:, 1 : q + 1, :hidden] = self._parameters.weights.reshape(n_sites, q, hidden)
        readout[:hidden] = self._parameters.readout
        # A letter moves z by W, where a binary flip moves it by 2W.
        steep = bool(np.abs(weights).max(initial=0) > 2 * WEIGHT_LIMIT)
        factors[:] = 2 * weights if steep else np.exp(2 * weights)
        columns = (letters[: len(letters) if hidden else 0] + rows * np.arange(n_sites)).ravel()
        entries = (
            np.ones(len(columns), np.float32),
            columns,
            np.arange(0, len(columns) + 1, n_sites),
        )
        indicators = csr_array(entries, (len(columns) // n_sites, n_sites * rows))
        z = indicators @ weights.reshape(n_sites * rows, units)
        z[:, :hidden] += self._parameters.biases
        sums = (self._shape, (self._workers, *z.shape), (self._workers * SPACING, units))
        return (
            Network(weights, factors, readout, z, *(aligned_zeros(*shape) for shape in sums)),
            steep,
            indicators,
        )

    def accumulate(self, start: int, stop: int, scale: float, backward: bool) -> None:
        layout, gradient, rows = self._layout, self._gradient, self._vectors["order"][start:stop]
        scale, q, hidden = scale if backward else 1.0, layout.letters, layout.hidden
        batch = Batch(self._spins[rows], self._weights[rows] * np.float32(scale), q, backward)
        network, steep, indicators = self._network(batch.letters)
        losses, site_work = (
            np.zeros(self._workers),
            len(rows) * q * (layout.n_spins // 3 + hidden + 4),
        )
        for first, last in spans(
            0, layout.n_spins, round_up(2 * LAUNCH_WORK // site_work + 1, self._workers)
        ):
            add_site_losses(
                batch,
                self._parameters,
                network,
                steep or None,
                np.arange(first, last),
                self._scratch,
                gradient,
                self._mirror,
                losses,
            )
        self._loss += losses.sum() / scale
        if backward:
            gradient.couplings[:] += self._mirror
            self._mirror[:] = 0
        if backward and hidden:
            by_z, factors = network.by_preactivation.sum(axis=0), -4 * self._parameters.readout
            by_weight = network.by_weight + (indicators.T @ by_z).reshape(self._shape)
            gradient.weights[:] += (factors * by_weight[:, 1 : q + 1, :hidden]).ravel()
            gradient.biases[:] += factors * by_z[:, :hidden].sum(axis=0)
            gradient.readout[:] += 2 * network.by_readout[:, :hidden].sum(axis=0)

    def take_loss(self) -> float:
        loss, self._loss = float(self._loss), 0.0
        return loss


class GibbsChains:
    """Chains that redraw one site at a time from its conditional."""

    def __init__(self, energy: CategoricalArrays, start: Array, key: np.uint64) -> None:
        if np.abs(energy.weights).max(initial=0) > _LARGEST_SAMPLED_WEIGHT:
            raise ValueError(
                f"sampling needs the network's weights within ±{_LARGEST_SAMPLED_WEIGHT:g}"
            )
        self._energy, self._key, self._letters = energy, key, start
        self._factors = np.ascontiguousarray(np.exp(2 * energy.weights).transpose(1, 2, 0))
        self._changes = np.zeros(len(start), int)

    def advance(self, first: int, last: int) -> None:
        advance_gibbs_chains(
            self._energy, self._factors, self._key, first, last, self._letters, self._changes
        )

    def spins(self) -> Array:
        return self._letters.copy()

    def energies(self) -> Array:
        return sequence_energies(self._energy, self._letters)[None]

    def take_counts(self) -> tuple[float, Array]:
        changes, self._changes[:] = float(self._changes.sum()), 0
        return changes, np.zeros(0)


def indicators_of(codes: Array, q: int) -> csr_array:
    """Shape (M, L q): 1 for the letter at each site, and none where it is missing."""
    rows, sites = np.nonzero(codes >= 0)
    entries = (np.ones(len(rows)), (rows, sites * q + codes[rows, sites]))
    return csr_array(entries, (len(codes), codes.shape[1] * q))


def sequence_energies(energy: CategoricalArrays, codes: Array) -> Array:
    (n_sites, q), is_seen = energy.fields.shape, codes >= 0
    indicators = indicators_of(codes, q)
    z = indicators @ energy.weights.reshape(-1, n_sites * q).T + energy.biases
    total = np.tanh(z) @ energy.readout - indicators @ energy.fields.ravel()
    for site in range(n_sites - 1):
        later = np.arange(site + 1, n_sites)
        values = energy.couplings[site, later, codes[:, [site]], codes[:, later]]
        total -= (values * is_seen[:, later]).sum(axis=1) * is_seen[:, site]
    return total
