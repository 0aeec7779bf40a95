"""Energies as values: immutable parameters, evaluated in float64."""

from numba_ebm.energies.categorical import CategoricalEnergy, OneHotMLP, Potts
from numba_ebm.energies.energy import MLP, Energy, Interactions, Pairwise, check_energy
from numba_ebm.energies.loss import pseudolikelihood_loss

__all__ = [
    "MLP",
    "CategoricalEnergy",
    "Energy",
    "Interactions",
    "OneHotMLP",
    "Pairwise",
    "Potts",
    "check_energy",
    "pseudolikelihood_loss",
]
