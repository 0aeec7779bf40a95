"""Preconditioned L-BFGS on the full batch.

SciPy's takes no preconditioner, which biased data needs, and its line search stalls on the
rounding noise of a float32 loss. An L1 penalty is handled one orthant at a time, as in OWL-QN.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.checks import real_number, whole_number
from numba_ebm.kernels.arrays import Array
from numba_ebm.training.objective import Objective
from numba_ebm.training.optimizers import Epochs

_MEMORY = 12
_MEMORY_ENTRIES = 2**25  # large models remember fewer steps
_SUFFICIENT_DECREASE = 1e-4
_LOSS_NOISE = 1e-6
_MOST_HALVINGS = 30


class _Point(NamedTuple):
    parameters: Array
    loss: float
    value: float  # with all penalties
    gradient: Array  # without the L1 penalty
    slope: Array  # with it: the subgradient nearest to zero
    free: Array | bool  # False where the L1 penalty holds a parameter at zero


class _Descent:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._precondition = objective, objective.preconditioner()
        self._l1 = objective.l1 if objective.l1.any() else None
        length = min(_MEMORY, max(_MEMORY_ENTRIES // objective.layout.size, 4))
        self._memory: deque[tuple[Array, Array]] = deque(maxlen=length)
        self.point = self.evaluate(objective.trainer.read("parameters").astype(float))

    def evaluate(self, parameters: Array) -> _Point:
        loss, penalty, gradient = self._objective.evaluate(parameters)
        if self._l1 is None:
            return _Point(parameters, loss, loss + penalty, gradient, gradient, True)
        at_zero = gradient - np.clip(gradient, -self._l1, self._l1)
        slope = np.where(parameters == 0, at_zero, gradient + self._l1 * np.sign(parameters))
        value = loss + penalty + self._l1 @ np.abs(parameters)
        free = (parameters != 0) | (slope != 0) | (self._l1 == 0)
        return _Point(parameters, loss, value, gradient, slope, free)

    def _direction(self) -> Array:
        """The two-loop recursion over past moves and the changes of gradient that they made."""
        free, direction = self.point.free, -self.point.slope
        pairs = [
            pair if free is True else (free * pair[0], free * pair[1]) for pair in self._memory
        ]
        memory = [
            (move, change, product) for move, change in pairs if (product := move @ change) > 0
        ]
        shares = []
        for move, change, curvature in reversed(memory):
            shares.append(move @ direction / curvature)
            direction -= shares[-1] * change
        direction = self._precondition(direction, free)
        if memory:
            _, change, curvature = memory[-1]
            direction *= curvature / (change @ self._precondition(change, free))
        else:
            direction /= max(1.0, np.abs(direction).max())
        for (move, change, curvature), share in zip(memory, reversed(shares), strict=True):
            direction += (share - change @ direction / curvature) * move
        return direction

    def _line_search(self, direction: Array) -> _Point | None:
        """Halve the step until the loss falls or, where noise hides that, its slope says so."""
        start = self.point
        for halvings in range(_MOST_HALVINGS):
            parameters = start.parameters + 0.5**halvings * direction
            if self._l1 is not None:
                orthant = np.where(start.parameters == 0, -start.slope, start.parameters)
                parameters[(self._l1 > 0) & (parameters * orthant <= 0)] = 0
            move, trial = parameters - start.parameters, self.evaluate(parameters)
            rise, slope = trial.value - start.value, start.slope @ move
            if slope < 0 and rise <= _SUFFICIENT_DECREASE * slope:
                return trial
            is_flatter = (trial.gradient - start.gradient) @ move <= -1.9 * slope
            if slope < 0 and rise <= _LOSS_NOISE * start.value and is_flatter:
                return trial
        return None

    def _is_flat(self, tolerance: float) -> bool:
        return self._precondition.largest_slope(self.point.slope, self.point.free) <= tolerance

    def run(self, tolerance: float, iterations: int) -> Epochs:
        """Yields at least one loss, even from a start that cannot be improved."""
        is_flat = self._is_flat(tolerance)
        for _ in range(iterations):
            start, found = self.point, None if is_flat else self._line_search(self._direction())
            if found is not None:
                self._memory.append(
                    (found.parameters - start.parameters, found.gradient - start.gradient)
                )
                self.point = found
            yield self.point.loss
            if found is None or (is_flat := self._is_flat(tolerance)):
                break
        return is_flat


@dataclass(frozen=True)
class LBFGS:
    """Full-batch quasi-Newton descent, run to convergence. One iteration counts as an epoch.

    Parameters
    ----------
    tolerance : float
        Stop once no derivative exceeds this, with parameters scaled to about unit curvature.
    epochs : int
        Give up, with a warning, after this many iterations.
    """

    tolerance: float = 1e-5
    epochs: int = 1000

    def __post_init__(self) -> None:
        real_number("tolerance", self.tolerance)
        whole_number("epochs", self.epochs, 1)

    def _run(self, objective: Objective, rng: np.random.Generator) -> Epochs:
        descent = _Descent(objective)
        try:
            if objective.completion is None:
                return (yield from descent.run(self.tolerance, self.epochs))
            # Stochastic EM. It forgets its start at about the rate at which pairs are observed.
            rounds = min(math.ceil(8 / objective.completion.observed_share**2), 100)
            tolerance = max(self.tolerance, 0.03 / math.sqrt(objective.samples.size))
            total = np.zeros(objective.layout.size)
            for turn in range(2 * rounds):
                objective.redraw_missing(rng)
                descent.point = descent.evaluate(descent.point.parameters)
                converged = yield from descent.run(tolerance, self.epochs)
                total += (turn >= rounds) * descent.point.parameters
            # The average keeps the zeros that an L1 penalty has set.
            descent.point = descent.evaluate(total / rounds * (descent.point.parameters != 0))
            return converged
        finally:  # an interrupted or failed line search leaves the trainer at a trial point
            objective.trainer.write("parameters", descent.point.parameters)


def default_lbfgs(layout: Layout) -> LBFGS:
    """A Potts model takes the largest of millions of derivatives, so its tolerance is wider."""
    return LBFGS(1e-3 if layout.letters > 2 else 1e-5)
