"""Standard errors of pairwise and refined fits."""

from dataclasses import replace

import numpy as np
from tqdm.auto import trange

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array
from numba_ebm.terms.information import Information
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.loop import Training
from numba_ebm.training.objective import Penalty

_MOST_DENSE_PARAMETERS = 6000
_REFITS = 40
_NUDGE = 0.5


def refitted_errors(
    training: Training, samples: Samples, layout: Layout, parameters: Array, penalty: Penalty
) -> Array:
    """The sandwich without its matrices.

    Scaling each sample's weight by 1 ± ε moves the optimum by εH⁻¹ Σ ±gradient, whose covariance
    is ε² times the sandwich. A refit from the optimum finds that move in a few iterations.
    """
    quiet, optimizer = Training(training.backend, training.rng), LBFGS(0.02 / samples.size**0.5)
    total, squares = np.zeros((2, layout.size))
    for _ in trange(_REFITS, desc="standard errors", disable=training.hide_bar, leave=False):
        signs = samples.by_block(training.rng.choice([-1, 1], samples.n_blocks))
        weights = samples.weights * (1 + _NUDGE * signs / np.sqrt(samples.counts))
        nudged = replace(samples, weights=weights / weights.mean())
        move = quiet.run("refit", nudged, layout, parameters, optimizer, penalty) - parameters
        total, squares = total + move, squares + move**2
    return np.sqrt(np.maximum(squares - total**2 / _REFITS, 0) / (_REFITS - 1)) / _NUDGE


def parameter_errors(training: Training, samples: Samples, penalty: Penalty) -> Array:
    """The standard errors of the parameters at which ``training`` stands."""
    objective = training.objective
    layout, parameters = objective.layout, objective.trainer.read("parameters")
    if layout.size > _MOST_DENSE_PARAMETERS or not (samples.is_complete and layout.has_fields):
        return refitted_errors(training, samples, layout, parameters, penalty)
    return Information(samples, layout, parameters, objective.l2).standard_errors()
