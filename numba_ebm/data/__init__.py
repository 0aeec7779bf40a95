"""Samples, checked and coded once, where they enter."""

from numba_ebm.data.blocks import row_blocks
from numba_ebm.data.coding import Data, as_samples, as_spins
from numba_ebm.data.samples import Samples

__all__ = ["Data", "Samples", "as_samples", "as_spins", "row_blocks"]
