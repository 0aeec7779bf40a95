"""From samples to a fitted model."""

from numba_ebm.inference.fit import FitInterrupted, fit
from numba_ebm.inference.refine import refine
from numba_ebm.inference.result import FitResult, load
from numba_ebm.inference.validation import Validation

__all__ = ["FitInterrupted", "FitResult", "Validation", "fit", "load", "refine"]
