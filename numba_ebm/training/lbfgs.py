"""Preconditioned L-BFGS on the full batch.

SciPy's takes no preconditioner, which biased data needs, and its line search stalls on the
rounding noise of a float32 loss.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numba_ebm.checks import real_number, whole_number
from numba_ebm.kernels.arrays import Array
from numba_ebm.training.objective import Objective
from numba_ebm.training.optimizers import Epochs
from numba_ebm.training.preconditioner import Preconditioner

_MEMORY = 12
_SUFFICIENT_DECREASE = 1e-4
_LOSS_NOISE = 1e-6
_MOST_HALVINGS = 30


class _Point(NamedTuple):
    parameters: Array
    loss: float
    penalty: float
    gradient: Array


def _direction(
    gradient: Array, memory: deque[tuple[Array, Array, float]], precondition: Preconditioner
) -> Array:
    """The two-loop recursion over past (move, gradient change, their product)."""
    direction, shares = -gradient, []
    for move, change, curvature in reversed(memory):
        shares.append(move @ direction / curvature)
        direction -= shares[-1] * change
    direction = precondition(direction)
    if memory:
        _, change, curvature = memory[-1]
        direction *= curvature / (change @ precondition(change))
    else:
        direction /= max(1.0, np.abs(direction).max())
    for (move, change, curvature), share in zip(memory, reversed(shares), strict=True):
        direction += (share - change @ direction / curvature) * move
    return direction


def _line_search(objective: Objective, start: _Point, direction: Array) -> _Point | None:
    """Halve the step until the loss falls or, where noise hides that, until its slope says so."""
    slope, value = start.gradient @ direction, start.loss + start.penalty
    for halvings in range(_MOST_HALVINGS):
        length = 0.5**halvings
        parameters = start.parameters + length * direction
        trial = _Point(parameters, *objective.evaluate(parameters))
        rise = trial.loss + trial.penalty - value
        if rise <= _SUFFICIENT_DECREASE * length * slope:
            return trial
        if rise <= _LOSS_NOISE * value and trial.gradient @ direction <= -0.9 * slope:
            return trial
    return None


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
        precondition = Preconditioner(objective)
        memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
        start = objective.trainer.read("parameters").astype(float)
        point = _Point(start, *objective.evaluate(start))
        try:
            for _ in range(self.epochs):
                direction = _direction(point.gradient, memory, precondition)
                found = _line_search(objective, point, direction)
                if found is None:
                    break
                move, change = found.parameters - point.parameters, found.gradient - point.gradient
                if (curvature := move @ change) > 0:
                    memory.append((move, change, curvature))
                point = found
                yield point.loss
                if precondition.largest_slope(point.gradient) <= self.tolerance:
                    return True
            return precondition.largest_slope(point.gradient) <= self.tolerance
        finally:  # an interrupted or failed line search leaves the trainer at a trial point
            objective.trainer.write("parameters", point.parameters)
