"""The pseudolikelihood loss of any energy, in float64."""

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.data import as_samples, as_spins, row_blocks
from numba_ebm.energies.energy import Energy, check_energy


def pseudolikelihood_loss(
    energy: Energy, spins: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """The mean over samples of Σ_i log(1 + exp(-Δ_i)), where Δ_i are the flip energies.

    Parameters
    ----------
    energy : Energy
    spins : array_like, shape (M, N)
        Coded ±1, 0/1 or as booleans.
    weights : array_like, shape (M,), optional
        Relative weights of the samples in the mean.

    Returns
    -------
    float
        In nats per sample. Chance is N log 2.
    """
    samples = as_samples(as_spins(spins, len(check_energy(energy).fields)), weights)
    losses = np.empty(len(samples.spins))
    for rows in row_blocks(*samples.spins.shape):
        losses[rows] = np.logaddexp(0, -energy.flip_energies(samples.spins[rows])).sum(axis=1)
    return float(np.average(losses, weights=samples.weights))
