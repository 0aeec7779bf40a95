"""Pairwise couplings from binary or categorical data that also holds higher-order interactions."""

from numba_ebm import fourier
from numba_ebm.data import Categorical, Table
from numba_ebm.data.alignment import Alignment, read_alignment
from numba_ebm.data.table import read_categorical, read_table
from numba_ebm.energies import (
    MLP,
    CategoricalEnergy,
    Energy,
    Interactions,
    OneHotMLP,
    Pairwise,
    Potts,
    pseudolikelihood_loss,
)
from numba_ebm.errors import (
    ConvergenceWarning,
    DataWarning,
    DeviceError,
    DivergenceError,
    MixingWarning,
)
from numba_ebm.inference import (
    CategoricalResult,
    FitCheck,
    FitInterrupted,
    FitResult,
    Intervals,
    Validation,
    bootstrap,
    check_fit,
    fit,
    load,
    refine,
)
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
    "Alignment",
    "Categorical",
    "CategoricalEnergy",
    "CategoricalResult",
    "ChainRun",
    "ConvergenceWarning",
    "DataWarning",
    "DeviceError",
    "DivergenceError",
    "Energy",
    "FitCheck",
    "FitInterrupted",
    "FitResult",
    "Interactions",
    "Intervals",
    "MixingWarning",
    "OneHotMLP",
    "Pairwise",
    "Potts",
    "Table",
    "Validation",
    "bootstrap",
    "check_fit",
    "fit",
    "fourier",
    "load",
    "pseudolikelihood_loss",
    "random_generator",
    "read_alignment",
    "read_categorical",
    "read_table",
    "reconstruction_error",
    "refine",
    "run_chains",
    "sample",
]
