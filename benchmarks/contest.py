"""The time of one SGD step, ours and the peers', on a problem where all take the same step."""

from collections.abc import Callable, Mapping

import numpy as np

import numba_ebm as ebm
from benchmarks.peers import Peer, parameters_of
from benchmarks.timing import median_of_turns, seconds

BATCH_SIZE = 1024
RATE = 0.02
_TRIAL_SECONDS = 0.4
_STEP_TOLERANCE = 2e-3  # of the largest change in each part of the parameters


class Contest:
    def __init__(self, n_spins: int, hidden: int) -> None:
        self._hidden = hidden
        self.batch = np.random.default_rng(0).choice(np.int8([-1, 1]), (BATCH_SIZE, n_spins))
        self.start = self._fit(self.batch, 1, "cpu").energy
        self._next = self._fit(self.batch, 2, "cpu").energy

    def _fit(self, spins: np.ndarray, epochs: int, device: str) -> ebm.FitResult:
        optimizer = ebm.SGD(RATE / max(1, self._hidden / 128), BATCH_SIZE, epochs)
        self.rate = optimizer.learning_rate
        return ebm.fit(
            spins, hidden=self._hidden, optimizer=optimizer, seed=0, device=device, progress=False
        )

    def our_step(self, device: str, steps_per_epoch: int) -> Callable[[], float]:
        """Times whole calls of ``fit``: checks, set-up and shuffling count towards the steps."""
        spins = np.tile(self.batch, (steps_per_epoch, 1))
        self._fit(spins, 1, device)
        epochs = int(_TRIAL_SECONDS / self._fit(spins, 1, device).history["seconds"][-1]) + 1
        return lambda: seconds(lambda: self._fit(spins, epochs, device)) / epochs / steps_per_epoch

    def peer_step(self, peer: Peer) -> Callable[[], float]:
        """Checks that the peer's gradient is ours, and times it on a loaded batch."""
        before, ours = parameters_of(self.start), parameters_of(self._next)
        # JAX sums the readout's B·N terms in one float32, whose rounding grows with N.
        shares = [_STEP_TOLERANCE] * 4 + [_STEP_TOLERANCE * max(1, self.start.n_spins / 64)]
        for start, our_end, peer_end, share in zip(before, ours, peer(1), shares, strict=True):
            tolerance = share * np.abs(our_end - start).max() + 1e-7
            np.testing.assert_allclose(peer_end, our_end, rtol=0, atol=tolerance)
        peer(3)
        steps = int(_TRIAL_SECONDS / (seconds(lambda: peer(2)) / 2)) + 1
        return lambda: seconds(lambda: peer(steps)) / steps

    def fastest(self, variants: Mapping[str, Peer]) -> Callable[[], float]:
        trials = {name: self.peer_step(peer) for name, peer in variants.items()}
        medians = median_of_turns(trials, rounds=1)
        return trials[min(medians, key=medians.__getitem__)]
