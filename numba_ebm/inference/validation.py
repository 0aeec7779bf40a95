"""Losses on held-out samples, and the verdict on the network that follows from them."""

from dataclasses import dataclass

import numpy as np

from numba_ebm.data import Samples, row_blocks
from numba_ebm.energies import CategoricalEnergy, Energy
from numba_ebm.energies.loss import row_losses
from numba_ebm.kernels.arrays import Array
from numba_ebm.sampling.completion import guess_missing, redraw

_DRAWS = 32
_BURN_IN = 10
_CONVINCING_ERRORS = 2.0
_LEAST_GAIN = 1e-3  # below it, two fits may differ only in how far they converged


@dataclass(frozen=True)
class Validation:
    """The network against the pairwise model, on samples that neither was trained on.

    Attributes
    ----------
    pairwise_loss, network_loss : float
        Mean pseudolikelihood losses, in nats per sample.
    standard_error : float
        Of their difference, which is taken sample by sample.
    strengths, losses : list of float
        Each penalty on the network's weights that was tried, and its held-out loss.
    """

    pairwise_loss: float
    network_loss: float
    standard_error: float
    strengths: list[float]
    losses: list[float]

    @property
    def gain(self) -> float:
        """How much lower the network's loss is."""
        return self.pairwise_loss - self.network_loss

    @property
    def network_helps(self) -> bool:
        """Whether the gain is above two standard errors."""
        return self.gain > max(_CONVINCING_ERRORS * self.standard_error, _LEAST_GAIN)

    def __str__(self) -> str:
        verdict = "beats" if self.network_helps else "does not beat"
        return (
            f"The network {verdict} the pairwise model on held-out samples: from a loss of "
            f"{self.pairwise_loss:.4g} nats it gains {self.gain:.3g} ± {self.standard_error:.2g}."
        )


def sample_losses(
    energy: Energy | CategoricalEnergy, samples: Samples, rng: np.random.Generator
) -> Array:
    """Each row's loss: that of each observed spin, given the other observed ones."""
    if isinstance(energy, CategoricalEnergy):
        return row_losses(energy, samples.spins)
    losses, is_whole = np.empty(len(samples.spins)), samples.spins.all(axis=1)
    losses[is_whole] = row_losses(energy, samples.spins[is_whole])
    gappy = np.flatnonzero(~is_whole)
    for rows in row_blocks(len(gappy), energy.n_spins):
        # The odds of a flip, with the missing spins summed out, are the mean odds over their draws.
        observed = samples.spins[gappy[rows]]
        filled, log_odds = (
            guess_missing(observed, samples.mean_spins, rng),
            np.full(observed.shape, -np.inf),
        )
        for draw in range(_DRAWS):
            redraw(energy, observed, filled, 1 if draw else _BURN_IN, rng)
            log_odds = np.logaddexp(log_odds, -energy.flip_energies(filled) - np.log(_DRAWS))
        losses[gappy[rows]] = (np.logaddexp(0, log_odds) * (observed != 0)).sum(axis=1)
    return losses


def mean_and_error(values: Array, samples: Samples) -> tuple[float, float]:
    mean = float(np.average(values, weights=samples.weights))
    if samples.units < 1.5:
        return mean, np.inf
    return mean, float(np.linalg.norm(samples.independent_shares(values - mean)))
