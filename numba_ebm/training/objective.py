"""A model's penalised loss on given samples, as optimizers see it."""

import numpy as np

from numba_ebm.backends.interface import Backend, Layout
from numba_ebm.data import Samples
from numba_ebm.energies import Energy
from numba_ebm.kernels.arrays import Array
from numba_ebm.training.model import to_energy

_ROUGH_ROWS = 512


class Objective:
    """The mean loss plus Σ l2 θ², with the current parameters θ held by a backend's trainer."""

    def __init__(
        self,
        backend: Backend,
        samples: Samples,
        layout: Layout,
        start: Array,
        batch_size: int | None,
        l2: float = 0.0,
    ) -> None:
        self.samples, self.layout, self.n_samples = samples, layout, len(samples.spins)
        self.batch_size = min(batch_size or self.n_samples, self.n_samples)
        self.trainer = backend.trainer(samples, layout, self.batch_size)
        self.trainer.write("parameters", start)

        self.l2 = np.zeros(layout.size, np.float32)
        penalised = layout.split(self.l2)
        penalised.couplings[:] = penalised.weights[:] = penalised.readout[:] = l2
        self.trainer.write("l2", self.l2)
        self.absorbed = np.zeros(len(penalised.couplings), np.float32)

    def absorb(self, couplings: Array) -> None:
        """From now on subtract these pair couplings from the energy, with no gradient."""
        self.absorbed = couplings.astype(np.float32)
        self.trainer.write("absorbed", self.absorbed)

    def energy(self, parameters: Array) -> Energy:
        vector = parameters.astype(float)
        self.layout.split(vector).couplings[:] -= self.absorbed
        return to_energy(self.layout, vector)

    def rough_loss(self) -> float:
        """The loss of the current parameters on a few hundred samples, picked by weight."""
        weights = self.samples.weights
        marks = np.linspace(0, self.n_samples, min(self.n_samples, _ROUGH_ROWS) + 2)[1:-1]
        rows = np.unique(np.searchsorted(np.cumsum(weights), marks))
        self.trainer.write("order", np.resize(rows, self.n_samples))
        self.trainer.accumulate(0, len(rows), 0.0, False)
        return self.trainer.take_loss() / weights[rows].sum()

    def evaluate(self, parameters: Array) -> tuple[float, float, Array]:
        """Move to ``parameters``, and return the loss, the penalty and their joint gradient."""
        self.trainer.write("parameters", parameters)
        self.trainer.write("gradient", np.zeros(len(parameters), np.float32))
        self.trainer.accumulate(0, self.n_samples, 1 / self.n_samples, True)
        pull = self.l2 * parameters
        gradient = self.trainer.read("gradient") + 2 * pull
        return self.trainer.take_loss() / self.n_samples, float(pull @ parameters), gradient
