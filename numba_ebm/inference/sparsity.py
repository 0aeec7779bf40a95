"""Choosing the strength of an L1 penalty on the couplings."""

import math
from collections.abc import Iterator

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.data.faults import warn_of_faults
from numba_ebm.inference.validation import mean_and_error, sample_losses
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.loop import Training
from numba_ebm.training.model import pair_vector
from numba_ebm.training.objective import Penalty

_STEP = 2**-0.5
_PATIENCE = 4  # strengths tried past the best
_FOLDS = 5
_EBIC_GAMMA = 0.25  # as in van Borkulo et al.'s IsingFit


def _path(
    training: Training, samples: Samples, layout: Layout, penalty: Penalty, strengths: list[float]
) -> Iterator[tuple[float, int]]:
    """Fit each strength from the last one's end. Yields the loss and the number of couplings."""
    parameters = layout.vector()
    for strength in strengths:
        sparse = penalty._replace(couplings_l1=strength)
        parameters = training.run(
            f"L1 {strength:.2g}", samples, layout, parameters, LBFGS(1e-4), sparse
        )
        yield (
            training.history["loss"][-1],
            int(np.count_nonzero(layout.split(parameters).couplings)),
        )


def choose_l1(
    training: Training, samples: Samples, layout: Layout, penalty: Penalty, rule: str
) -> float:
    """The strength with the best extended BIC ("ebic") or cross-validated loss ("cv")."""
    means = samples.mean_spins * layout.has_fields
    least = 0.02 / math.sqrt(samples.size)
    # From twice the largest covariance on, every coupling is zero.
    most = max(2.02 * np.abs(pair_vector(samples.products(means))).max(), least)
    strengths = [most * _STEP**step for step in range(int(math.log(least / most, _STEP)) + 1)]

    def information_criteria() -> Iterator[float]:
        # A coupling is in two sites' conditionals, so both it and the loss count twice.
        price = math.log(samples.size) + 2 * _EBIC_GAMMA * math.log(layout.n_spins - 1)
        for loss, count in _path(training, samples, layout, penalty, strengths):
            yield samples.size * loss + price * count

    def held_out_losses(kept: Samples, held_out: Samples) -> Iterator[float]:
        for _ in _path(training, kept, layout, penalty, strengths):
            losses = sample_losses(training.objective.energy(), held_out, training.rng)
            yield mean_and_error(losses, held_out)[0]

    curves = [information_criteria()]
    if rule == "cv":
        folds = list(samples.folds(_FOLDS, training.rng))
        warn_of_faults([kept for kept, _ in folds], "fold", samples)
        curves = [held_out_losses(*fold) for fold in folds]
    scores = []
    for values in zip(*curves, strict=True):
        scores.append(values)
        means = np.mean(scores, axis=1)
        if len(means) > means.argmin() + _PATIENCE:
            break
    # The best predictor keeps many false edges, so take the sparsest within one standard error.
    error = np.std(scores[means.argmin()]) / math.sqrt(max(len(curves) - 1, 1))
    return strengths[np.argmax(means <= means.min() + error)]
