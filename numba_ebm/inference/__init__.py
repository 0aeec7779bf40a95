"""From samples to a fitted model."""

from numba_ebm.inference.fit import FitInterrupted, fit
from numba_ebm.inference.result import FitResult, load

__all__ = ["FitInterrupted", "FitResult", "fit", "load"]
