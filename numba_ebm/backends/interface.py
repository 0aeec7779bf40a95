"""What every device offers to the training, sampling and Monte Carlo loops."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array, EnergyArrays, Parameters, Probe, Update
from numba_ebm.kernels.terms import IndexSet


@dataclass(frozen=True)
class Layout:
    """Which parts a trained model has, and where each lies in the flat parameter vector."""

    n_spins: int
    hidden: int
    has_fields: bool
    has_pairs: bool
    screening: bool = False  # whether a site's loss is exp(-Δ / 2), and not log(1 + exp(-Δ))
    terms: tuple[IndexSet, ...] = ()  # on the CPU only
    letters: int = 0  # q, of a categorical model; on the CPU only

    @property
    def lengths(self) -> list[int]:
        n, q, h = self.n_spins, self.letters or 1, self.hidden
        pairs = n * (n - 1) // 2 * q * q
        return [n * q * self.has_fields, pairs * self.has_pairs, n * q * h, h, h, len(self.terms)]

    @property
    def size(self) -> int:
        return sum(self.lengths)

    @property
    def chance(self) -> float:
        """The loss of a flat energy."""
        return self.n_spins * (1.0 if self.screening else math.log(self.letters or 2))

    def split(self, vector: Array) -> Parameters:
        ends = np.cumsum(self.lengths).tolist()
        return Parameters(*(vector[a:b] for a, b in zip([0, *ends], ends, strict=False)))

    def vector(self, **parts: float | Array) -> Array:
        """A flat float32 vector with these parts, where the model has them, and zero elsewhere."""
        vector = np.zeros(self.size, np.float32)
        for name, part in self.split(vector)._asdict().items():
            if len(part):
                part[:] = parts.get(name, 0)
        return vector


class Trainer(Protocol):
    """Samples, parameters, a gradient and optimizer state. Vectors cross as flat NumPy arrays."""

    def write(self, name: str, values: Array) -> None:
        """Set a vector of ``OptimizerState``, ``absorbed`` pairs, row ``order`` or ``spins``."""

    def read(self, name: str) -> Array:
        """A copy of a vector of ``OptimizerState``."""

    def accumulate(self, start: int, stop: int, scale: float, backward: bool) -> None:
        """Add the loss of rows ``order[start:stop]``, and ``scale`` times their gradient."""

    def update(self, step: Update) -> None:
        """Move the parameters, and zero the gradient."""

    def take_loss(self) -> float:
        """The loss summed since it was last taken."""


class Chains(Protocol):
    """Markov chains, each with one replica at each inverse temperature."""

    def advance(self, first: int, last: int) -> None:
        """Run sweeps number ``first`` to ``last - 1``."""

    def spins(self) -> Array:
        """The first replicas, shape (chains, N)."""

    def energies(self) -> Array:
        """Shape (replicas, chains)."""

    def take_counts(self) -> tuple[float, Array]:
        """Since last taken: flips of the first replicas, and swaps of each neighbouring pair."""


@dataclass(frozen=True)
class Backend:
    # (samples, layout, largest batch)
    trainer: Callable[[Samples, Layout, int], Trainer]
    # (energy, betas, starting spins of shape (chains, N), the random stream)
    chains: Callable[[EnergyArrays, Array, Array, np.uint64], Chains]
    # (energy, probe, number of samples) -> Σx and Σx², shape (2, subsets)
    moment_sums: Callable[[EnergyArrays, Probe, int], Array]
    # (energy, spins) -> the flip energies of all but the sparse terms, shape (M, N)
    dense_flips: Callable[[EnergyArrays, Array], Array]
    default_chains: int
    # About a tenth of a second, in tanh-like evaluations. Ctrl-C waits for a running kernel, so
    # no launch takes on more.
    launch_work: int


def spans(start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    """Cut a range into consecutive (first, last) pieces."""
    step = max(longest, 1)
    return ((first, min(first + step, stop)) for first in range(start, stop, step))


def evaluation_work(energy: EnergyArrays) -> int:
    """The rough cost of all N flip energies of one configuration."""
    hidden, n_spins = energy.weights.shape
    return n_spins * (4 + 2 * hidden + n_spins // 8) + len(energy.term_sites) * 4
