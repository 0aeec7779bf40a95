"""The training loop: epochs, history, the absorber, the divergence check and the progress bar."""

import math
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
from tqdm.auto import tqdm

from numba_ebm import fourier
from numba_ebm.errors import DivergenceError
from numba_ebm.kernels.arrays import Array
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.model import pair_vector
from numba_ebm.training.objective import Objective
from numba_ebm.training.optimizers import Minibatch

Optimizer = Minibatch | LBFGS

HISTORY_DTYPE = np.dtype([("epoch", np.int64), ("loss", float), ("seconds", float)])

_ABSORBER_PERIOD = 5
# Multiples of the loss at chance. Training may overshoot and recover, but must not end there.
_HOPELESS_LOSS = 100.0
_FAILED_LOSS = 1.5


class Training:
    """One optimizer's run on one objective. After an interrupt it holds the state so far."""

    def __init__(self, objective: Objective, optimizer: Optimizer, absorber: bool = False) -> None:
        self.objective, self._optimizer, self._absorber = objective, optimizer, absorber
        self._records: list[tuple[int, float, float]] = []
        self.converged: bool | None = None

    @property
    def history(self) -> Array:
        return np.array(self._records, HISTORY_DTYPE)

    def run(
        self, rng: np.random.Generator, progress: bool | None, after_epoch: Callable[[], object]
    ) -> None:
        """Train until the optimizer ends or ``after_epoch`` returns True."""
        started = time.perf_counter()
        total = self._optimizer.epochs if isinstance(self._optimizer, Minibatch) else None
        hidden = None if progress is None else not progress
        with (
            single_threaded_blas(),
            tqdm(total=total, unit="epoch", disable=hidden, leave=False) as bar,
            closing(self._optimizer._run(self.objective, rng)) as epochs,
        ):
            while True:
                try:
                    loss = next(epochs)
                except StopIteration as end:
                    self.converged = end.value
                    break
                epoch = len(self._records) + 1
                self._records.append((epoch, loss, time.perf_counter() - started))
                self._check(loss, _HOPELESS_LOSS)
                bar.set_postfix_str(f"loss {loss:.5f}", refresh=False)
                bar.update()
                stop = after_epoch()
                if isinstance(stop, bool | np.bool_) and stop:
                    return
                if self._absorber and epoch % _ABSORBER_PERIOD == 0 and epoch != total:
                    self._absorb()
        if total is not None:
            # An epoch's loss is taken before each update, so it has not seen the last one.
            self._check(self.objective.rough_loss(), _FAILED_LOSS)

    def _absorb(self) -> None:
        network = self.objective.energy(self.objective.trainer.read("parameters")).network
        self.objective.absorb(pair_vector(fourier.couplings(network)))

    def _check(self, loss: float, limit: float) -> None:
        chance = self.objective.layout.n_spins * math.log(2)
        is_finite = np.isfinite(self.objective.trainer.read("parameters")).all()
        if not (is_finite and loss <= limit * chance):
            state = f"the loss is {loss:.4g}" if is_finite else "the parameters are not finite"
            raise DivergenceError(
                f"training diverged: after epoch {len(self._records)} {state}, and chance gives a "
                f"loss of {chance:.4g}; lower the learning rate"
            )
