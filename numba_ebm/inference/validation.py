"""Losses on held-out samples, and the verdict on the network that follows from them."""

from dataclasses import dataclass

import numpy as np

from numba_ebm.data import Samples
from numba_ebm.energies import Energy
from numba_ebm.kernels.arrays import Array
from numba_ebm.sampling.completion import guess_missing, redraw

_DRAWS = 32
_BURN_IN = 10
_CONVINCING_ERRORS = 2.0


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
        return self.gain > _CONVINCING_ERRORS * self.standard_error

    def __str__(self) -> str:
        verdict = "beats" if self.network_helps else "does not beat"
        return (
            f"The network {verdict} the pairwise model on held-out samples: it gains "
            f"{self.gain:.3g} ± {self.standard_error:.2g} nats on a loss of {self.pairwise_loss:.4g}."
        )


def sample_losses(energy: Energy, samples: Samples, rng: np.random.Generator) -> Array:
    """Each row's loss: that of each observed spin, given the other observed ones."""
    losses, means = np.empty(len(samples.spins)), samples.mean_spins
    for rows in samples.chunks():
        spins = samples.spins[rows]
        filled = guess_missing(spins, means, rng)
        log_odds = -energy.flip_energies(filled)
        # The odds of a flip, with the missing spins summed out, are the mean odds over their draws.
        if len(gappy := np.flatnonzero(~spins.all(axis=1))):
            observed, filled, log_odds[gappy] = spins[gappy], filled[gappy], -np.inf
            for draw in range(_DRAWS):
                redraw(energy, observed, filled, 1 if draw else _BURN_IN, rng)
                drawn = -energy.flip_energies(filled) - np.log(_DRAWS)
                log_odds[gappy] = np.logaddexp(log_odds[gappy], drawn)
        losses[rows] = (np.logaddexp(0, log_odds) * (spins != 0)).sum(axis=1)
    return losses


def mean_and_error(values: Array, samples: Samples) -> tuple[float, float]:
    mean = float(np.average(values, weights=samples.weights))
    independent = samples.size if samples.block == 1 else samples.n_blocks
    if independent < 2:
        return mean, np.inf
    variance = np.sum(samples.independent_shares(values - mean) ** 2)
    return mean, float(np.sqrt(variance * independent / (independent - 1)))
