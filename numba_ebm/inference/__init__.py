"""From samples to a fitted model, and what can be said about it."""

from numba_ebm.inference.bootstrap import Intervals, bootstrap
from numba_ebm.inference.fit import FitInterrupted, fit
from numba_ebm.inference.moments import FitCheck, check_fit
from numba_ebm.inference.refine import refine
from numba_ebm.inference.result import CategoricalResult, FitResult, load
from numba_ebm.inference.validation import Validation

__all__ = [
    "CategoricalResult",
    "FitCheck",
    "FitInterrupted",
    "FitResult",
    "Intervals",
    "Validation",
    "bootstrap",
    "check_fit",
    "fit",
    "load",
    "refine",
]
