"""A model's penalised loss on given samples, as optimizers see it."""

from typing import Any, NamedTuple

import numpy as np

from numba_ebm.backends.interface import Backend, Layout
from numba_ebm.data import Samples
from numba_ebm.data.faults import undetermined_pairs
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.formulas import WEIGHT_LIMIT
from numba_ebm.sampling.completion import Completion
from numba_ebm.training.letter_preconditioner import LetterPreconditioner
from numba_ebm.training.model import pair_vector, to_categorical_energy, to_energy
from numba_ebm.training.pair_penalty import pair_penalty
from numba_ebm.training.preconditioner import Preconditioner

PRIOR_DEVIATION = 5**0.5  # of a coupling, under the weak ridge

_ROUGH_ROWS = 512
_LEAST_COMPLETED_ROWS = 10_000  # of a full batch; with fewer, the noise of the draws biases a fit


class Penalty(NamedTuple):
    """The strengths of what is added to the mean loss."""

    l2: float = 0.0  # times the squares of all but the fields and biases
    fields_l2: float = 0.0
    network_share: float = 1.0  # of l2, for the weights and the readout
    couplings_l1: float = 0.0
    weights_l1: float = 0.0
    network_pairs: float = 0.0  # equation S8


def weak_ridge(samples: Samples) -> float:
    """An ``l2`` that keeps couplings finite and is otherwise unfelt.

    Two letters give the same prior. More leave fewer samples to each, and get a stronger one.
    """
    return (
        0.5
        / PRIOR_DEVIATION**2
        / samples.size
        * ((len(samples.alphabet) - 1) ** 2 / 4 if samples.alphabet else 1)
    )


class Objective:
    """The mean loss plus a penalty, with the current parameters held by a backend's trainer."""

    def __init__(
        self,
        backend: Backend,
        samples: Samples,
        layout: Layout,
        start: Array,
        batch_size: int | None,
        penalty: Penalty,
        rng: np.random.Generator,
    ) -> None:
        self.completion, observed = None, samples
        if batch_size is None:
            samples = samples.merged()
        if not (samples.is_complete or layout.letters):  # a missing letter is left out of every sum
            self.completion = Completion(samples, 0 if batch_size else _LEAST_COMPLETED_ROWS, rng)
            samples = self.completion.samples
        self.samples, self.layout, self.n_samples = samples, layout, len(samples.spins)
        self.batch_size = min(batch_size or self.n_samples, self.n_samples)
        self.trainer = backend.trainer(samples, layout, self.batch_size)
        self.trainer.write("parameters", start)

        l2, network_l2 = penalty.l2, penalty.l2 * penalty.network_share
        self.l2 = layout.vector(
            fields=penalty.fields_l2, couplings=l2, terms=l2, weights=network_l2, readout=network_l2
        )
        if self.completion is not None and layout.has_pairs:  # these would drift with the draws
            layout.split(self.l2).couplings[pair_vector(undetermined_pairs(observed))] = 1
        self.l1 = layout.vector(couplings=penalty.couplings_l1, weights=penalty.weights_l1)
        self.trainer.write("l2", self.l2)
        self.trainer.write("l1", self.l1)
        self._network_pairs = penalty.network_pairs
        # Sparse units grow large weights, which would leave the kernels' fast path for little gain.
        self.bound = WEIGHT_LIMIT if penalty.weights_l1 else np.inf
        self.absorbed = np.zeros(layout.lengths[1], np.float32)

    def absorb(self, couplings: Array) -> None:
        """From now on subtract these pair couplings from the energy, with no gradient."""
        self.absorbed = couplings.astype(np.float32)
        self.trainer.write("absorbed", self.absorbed)

    def energy(self) -> Any:
        """The current `Energy` or `CategoricalEnergy`."""
        vector = self.trainer.read("parameters").astype(float)
        if self.layout.letters:
            return to_categorical_energy(self.layout, vector)
        self.layout.split(vector).couplings[:] -= self.absorbed
        return to_energy(self.layout, vector)

    def preconditioner(self) -> Preconditioner | LetterPreconditioner:
        kind = LetterPreconditioner if self.layout.letters else Preconditioner
        return kind(self.samples, self.layout, self.l2)

    def redraw_missing(self, rng: np.random.Generator) -> None:
        if self.completion is not None:
            self.completion.redraw(self.energy(), rng)
            self.trainer.write("spins", self.samples.spins)

    def start_gradient(self) -> float:
        """Turn the trainer's zeroed gradient into that of equation S8, and return its penalty."""
        if not self._network_pairs:
            return 0.0
        value, gradient = pair_penalty(self.energy().network, self.layout)
        self.trainer.write("gradient", self._network_pairs * gradient)
        return self._network_pairs * value

    def rough_loss(self) -> float:
        """The loss of the current parameters on a few hundred samples, picked by weight."""
        weights = self.samples.weights
        marks = np.linspace(0, self.n_samples, min(self.n_samples, _ROUGH_ROWS) + 2)[1:-1]
        rows = np.unique(np.searchsorted(np.cumsum(weights), marks))
        self.trainer.write("order", np.resize(rows, self.n_samples))
        self.trainer.accumulate(0, len(rows), 0.0, False)
        return self.trainer.take_loss() / weights[rows].sum()

    def evaluate(self, parameters: Array) -> tuple[float, float, Array]:
        """Move to ``parameters``, and return the loss, the smooth penalties and their gradient."""
        self.trainer.write("parameters", parameters)
        self.trainer.write("gradient", np.zeros(len(parameters), np.float32))
        penalty = self.start_gradient()
        self.trainer.accumulate(0, self.n_samples, 1 / self.n_samples, True)
        pull = self.l2 * parameters
        gradient = self.trainer.read("gradient") + 2 * pull
        return self.trainer.take_loss() / self.n_samples, penalty + pull @ parameters, gradient
