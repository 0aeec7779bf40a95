"""The training loop: epochs, history, the absorber, the divergence check and the progress bar."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
from tqdm.auto import tqdm

from numba_ebm import fourier
from numba_ebm.backends.interface import Backend, Layout
from numba_ebm.data import Samples
from numba_ebm.errors import DivergenceError
from numba_ebm.kernels.arrays import Array
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.model import pair_vector
from numba_ebm.training.objective import Objective, Penalty
from numba_ebm.training.optimizers import Minibatch

Optimizer = Minibatch | LBFGS

HISTORY_DTYPE = np.dtype(
    [("epoch", np.int64), ("stage", "U32"), ("loss", float), ("seconds", float)]
)

_ABSORBER_PERIOD = 5
# Multiples of the loss at chance. Training may overshoot and recover, but must not end there.
_HOPELESS_LOSS = 100.0
_FAILED_LOSS = 1.5


class StoppedEarly(Exception):
    """The user's callback asked for the end."""


class Training:
    """The stages of one fit. ``objective`` holds the latest one's state, after an interrupt too."""

    objective: Objective

    def __init__(
        self,
        backend: Backend,
        rng: np.random.Generator,
        progress: bool | None = False,
        after_epoch: Callable[[], object] = lambda: None,
    ) -> None:
        self.backend, self.rng = backend, rng
        self.hide_bar = None if progress is None else not progress
        self._after_epoch, self._started = after_epoch, time.perf_counter()
        self._records: list[tuple[int, str, float, float]] = []
        self.converged: bool | None = None

    @property
    def history(self) -> Array:
        return np.array(self._records, HISTORY_DTYPE)

    def run(
        self,
        stage: str,
        samples: Samples,
        layout: Layout,
        start: Array,
        optimizer: Optimizer,
        penalty: Penalty,
        absorber: bool = False,
    ) -> Array:
        """Train until the optimizer ends, and return the parameters."""
        total, batch_size, self.converged = None, None, None
        if isinstance(optimizer, Minibatch):
            total, batch_size = optimizer.epochs, optimizer.batch_size
        self.objective = Objective(
            self.backend, samples, layout, start, batch_size, penalty, self.rng
        )
        with (
            single_threaded_blas(),
            tqdm(desc=stage, total=total, unit="epoch", disable=self.hide_bar, leave=False) as bar,
            closing(optimizer._run(self.objective, self.rng)) as epochs,
        ):
            epoch = 0
            while True:
                try:
                    loss, epoch = next(epochs), epoch + 1
                except StopIteration as end:
                    self.converged = end.value
                    break
                bar.set_postfix_str(f"loss {loss:.5f}", refresh=False)
                bar.update()
                self._end_epoch(stage, loss)
                if absorber and epoch % _ABSORBER_PERIOD == 0 and epoch != total:
                    network = self.objective.energy().network
                    self.objective.absorb(pair_vector(fourier.couplings(network)))
        if total is not None:
            # An epoch's loss is taken before each update, so it has not seen the last one.
            self._check(self.objective.rough_loss(), _FAILED_LOSS)
        return self.objective.trainer.read("parameters")

    def _end_epoch(self, stage: str, loss: float) -> None:
        seconds = time.perf_counter() - self._started
        self._records.append((len(self._records) + 1, stage, loss, seconds))
        self._check(loss, _HOPELESS_LOSS)
        stop = self._after_epoch()
        if isinstance(stop, bool | np.bool_) and stop:
            raise StoppedEarly

    def _check(self, loss: float, limit: float) -> None:
        chance = self.objective.layout.chance
        is_finite = np.isfinite(self.objective.trainer.read("parameters")).all()
        if not (is_finite and loss <= limit * chance):
            state = f"the loss is {loss:.4g}" if is_finite else "the parameters are not finite"
            raise DivergenceError(
                f"training diverged: after epoch {len(self._records)} {state}, and chance gives a "
                f"loss of {chance:.4g}; lower the learning rate"
            )
