"""Optimizers are immutable settings. Their ``_run`` yields the training loss after each epoch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from numba_ebm.backends.interface import spans
from numba_ebm.checks import real_number, whole_number
from numba_ebm.kernels.arrays import Update
from numba_ebm.training.objective import Objective

# Yields each epoch's loss. Returns whether it converged, or None if it has no test for that.
Epochs = Generator[float, None, bool | None]


@dataclass(frozen=True)
class Minibatch(ABC):
    """A fixed number of passes over the samples, reshuffled before each."""

    learning_rate: float
    batch_size: int
    epochs: int

    def __post_init__(self) -> None:
        real_number("learning_rate", self.learning_rate)
        whole_number("batch_size", self.batch_size, 1)
        whole_number("epochs", self.epochs, 1)

    @abstractmethod
    def _settings(self, step: int, n_steps: int) -> tuple[float, float, float]:
        """The rates of the ``Update`` for a step, counted from 0."""

    def _run(self, objective: Objective, rng: np.random.Generator) -> Epochs:
        trainer, n_samples, size = objective.trainer, objective.n_samples, objective.batch_size
        n_batches = -(-n_samples // size)
        for epoch in range(self.epochs):
            objective.redraw_missing(rng)
            trainer.write("order", rng.permutation(n_samples))
            for batch, (start, stop) in enumerate(spans(0, n_samples, size)):
                objective.start_gradient()
                # A short last batch takes a shorter step, so that every sample counts the same.
                trainer.accumulate(start, stop, 1 / size, True)
                settings = self._settings(epoch * n_batches + batch, self.epochs * n_batches)
                trainer.update(Update(*map(np.float32, (*settings, objective.bound))))
            yield trainer.take_loss() / n_samples
        return None


@dataclass(frozen=True)
class SGD(Minibatch):
    """Plain stochastic gradient descent. The defaults are the paper's recipe.

    Parameters
    ----------
    learning_rate : float
    batch_size : int
    epochs : int
    """

    learning_rate: float = 0.02
    batch_size: int = 1024
    epochs: int = 250

    def _settings(self, step: int, n_steps: int) -> tuple[float, float, float]:
        return self.learning_rate, 0.0, 0.0


@dataclass(frozen=True)
class Adam(Minibatch):
    """Adam, with decay rates 0.9 and 0.999, and a learning rate that falls to 0 along a cosine.

    Parameters
    ----------
    learning_rate : float
        The rate at the first step.
    batch_size : int
    epochs : int
    """

    learning_rate: float = 0.01
    batch_size: int = 1024
    epochs: int = 40

    def _settings(self, step: int, n_steps: int) -> tuple[float, float, float]:
        rate = self.learning_rate * (1 + math.cos(math.pi * step / n_steps)) / 2
        return rate, 0.1 / (1 - 0.9 ** (step + 1)), 0.001 / (1 - 0.999 ** (step + 1))
