"""Pairwise couplings from binary data that also holds higher-order interactions."""

from numba_ebm import fourier
from numba_ebm.energies import MLP, Energy, Interactions, Pairwise, pseudolikelihood_loss
from numba_ebm.errors import (
    ConvergenceWarning,
    DataWarning,
    DeviceError,
    DivergenceError,
    MixingWarning,
)
from numba_ebm.inference import FitInterrupted, FitResult, Validation, fit, load, refine
from numba_ebm.sampling import ChainRun, run_chains, sample
from numba_ebm.synthetic import random_generator, reconstruction_error
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.optimizers import SGD, Adam

__version__ = "0.1.0"

__all__ = [
    "LBFGS",
    "MLP",
    "SGD",
    "Adam",
    "ChainRun",
    "ConvergenceWarning",
    "DataWarning",
    "DeviceError",
    "DivergenceError",
    "Energy",
    "FitInterrupted",
    "FitResult",
    "Interactions",
    "MixingWarning",
    "Pairwise",
    "Validation",
    "fit",
    "fourier",
    "load",
    "pseudolikelihood_loss",
    "random_generator",
    "reconstruction_error",
    "refine",
    "run_chains",
    "sample",
]
