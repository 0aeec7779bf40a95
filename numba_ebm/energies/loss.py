"""The pseudolikelihood loss of any energy, in float64."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from numba_ebm.data import Categorical, Data, Table, as_samples, as_spins, row_blocks
from numba_ebm.data.grid import numbered
from numba_ebm.energies.categorical import CategoricalEnergy
from numba_ebm.energies.energy import Energy, check_energy
from numba_ebm.kernels.arrays import Array


def row_losses(energy: Energy | CategoricalEnergy, spins: Array) -> Array:
    """Each row's loss. ``spins`` is coded as in ``Samples``."""
    losses = np.empty(len(spins))
    for rows in row_blocks(*spins.shape):
        if isinstance(energy, CategoricalEnergy):
            by_site = logsumexp(-energy.substitution_energies(spins[rows] - 1), axis=2) * (
                spins[rows] > 0
            )
        else:
            by_site = np.logaddexp(0, -energy.flip_energies(spins[rows]))
        losses[rows] = by_site.sum(axis=1)
    return losses


def pseudolikelihood_loss(
    energy: Energy | CategoricalEnergy, spins: Data, weights: ArrayLike | None = None
) -> float:
    """The mean over samples of Σ_i log(1 + exp(-Δ_i)), where Δ_i are the flip energies.

    Parameters
    ----------
    energy : Energy or CategoricalEnergy
        For the latter, a site's loss is -log p(its letter | the others).
    spins : array_like, Table or Categorical, shape (M, N)
        Complete spins coded ±1, 0/1 or as booleans; or a categorical energy's codes.
    weights : array_like, shape (M,), optional
        Relative weights of the samples in the mean.

    Returns
    -------
    float
        In nats per sample. Chance is N log 2.
    """
    if isinstance(energy, CategoricalEnergy):
        if not isinstance(spins, Categorical):
            spins = Categorical(
                np.asarray(spins), numbered(energy.shape[1]), numbered(energy.shape[0])
            )
        elif len(spins.alphabet) != energy.shape[1]:
            raise ValueError(
                f"the data has {len(spins.alphabet)} levels, and the energy {energy.shape[1]}; "
                "code it with the alphabet of the fit"
            )
    elif not isinstance(spins, Table):
        spins = as_spins(np.asarray(spins), len(check_energy(energy).fields))
    samples = as_samples(spins, weights)
    if isinstance(energy, Energy) and not samples.is_complete:
        raise ValueError("the loss needs every spin, but some are missing")
    return float(np.average(row_losses(energy, samples.spins), weights=samples.weights))
