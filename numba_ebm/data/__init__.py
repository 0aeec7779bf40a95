"""Samples, checked and coded once, where they enter."""

from numba_ebm.data.blocks import row_blocks
from numba_ebm.data.coding import as_spins
from numba_ebm.data.datasets import Categorical, Data, Table, as_samples
from numba_ebm.data.samples import Samples

__all__ = ["Categorical", "Data", "Samples", "Table", "as_samples", "as_spins", "row_blocks"]
