"""Warnings that only a fitted model can give."""

import warnings

import numpy as np

from numba_ebm.data import Samples, faults, row_blocks
from numba_ebm.errors import DataWarning
from numba_ebm.inference.result import FitResult

_STRONG_BIAS = 0.5  # the mean size of the mean spins
_LARGE_SHIFT = 0.3


def warn_of_separation(result: FitResult, samples: Samples) -> None:
    """Name the varying columns whose every value the model's other spins predict."""
    is_separated, is_seen = np.abs(samples.mean_spins) < 1 - 1e-9, False
    for rows in row_blocks(len(samples.spins), 8 * len(samples.names)):
        whole = samples.spins[rows][samples.spins[rows].all(axis=1)]
        is_separated &= (result.energy.flip_energies(whole) > 0).all(axis=0)
        is_seen |= len(whole) > len(samples.names)
        if not is_separated.any():
            return
    names = [repr(samples.names[site]) for site in np.flatnonzero(is_separated & is_seen)]
    faults.warn({"perfectly separated columns, which the others predict without error": names})


def warn_of_bias(result: FitResult) -> None:
    if result.model == "pairwise" or np.abs(result.mean_spins).mean() < _STRONG_BIAS:
        return
    around = result.couplings_around_data
    shift, size = np.linalg.norm(result.couplings - around), np.linalg.norm(around)
    if shift > _LARGE_SHIFT * size:
        warnings.warn(
            "the data is strongly biased, and its couplings around the mean spins differ from the "
            f"uniform ones by {shift / size:.0%}; the uniform ones rest on states that the data "
            "never visits, so prefer couplings_around_data",
            DataWarning,
            stacklevel=3,
        )
