"""Samples, checked and coded once, where they enter."""

from numba_ebm.data.samples import Samples, as_samples, as_spins, row_blocks

__all__ = ["Samples", "as_samples", "as_spins", "row_blocks"]
