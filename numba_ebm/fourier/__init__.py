"""Fourier coefficients of any energy: E(s) = -Σ_I ξ_I Π_{i∈I} (s_i - m_i).

The reference m is zero by default, which gives ξ_I = -⟨E(s) Π_{i∈I} s_i⟩ over uniform spins.
"""

from numba_ebm.fourier.expansion import (
    Estimate,
    coefficients,
    couplings,
    fields,
    monte_carlo,
    triplets,
)
from numba_ebm.fourier.large import large_coefficients

__all__ = [
    "Estimate",
    "coefficients",
    "couplings",
    "fields",
    "large_coefficients",
    "monte_carlo",
    "triplets",
]
