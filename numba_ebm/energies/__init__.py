"""Energies as values: immutable parameters, evaluated in float64."""

from numba_ebm.energies.energy import MLP, Energy, Interactions, Pairwise, check_energy
from numba_ebm.energies.loss import pseudolikelihood_loss

__all__ = ["MLP", "Energy", "Interactions", "Pairwise", "check_energy", "pseudolikelihood_loss"]
