"""Bootstrap intervals for the couplings of any binary model."""

import warnings
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from tqdm.auto import tqdm

from numba_ebm.checks import Seed, random_source, real_number, whole_number
from numba_ebm.data import Data, Samples, as_samples
from numba_ebm.data.faults import undetermined_pairs, warn_of_faults
from numba_ebm.errors import ConvergenceWarning, DataWarning
from numba_ebm.inference.fit import fit
from numba_ebm.inference.limits import check_units
from numba_ebm.inference.refine import refine
from numba_ebm.kernels.arrays import Array
from numba_ebm.training.model import pair_matrix, pair_vector
from numba_ebm.training.objective import PRIOR_DEVIATION

MAX_STORED_COUPLINGS = 2**28


@dataclass(frozen=True, eq=False)
class Intervals:
    """Percentile intervals of the couplings.

    Attributes
    ----------
    lower, upper, standard_errors : ndarray, shape (N, N)
    level : float
    """

    lower: Array
    upper: Array
    standard_errors: Array
    level: float


def _refit(samples: Samples, model: str, seed: int, options: dict[str, Any]) -> tuple[Array, bool]:
    """One resample's couplings, and whether its fit fell short of convergence."""
    rng = np.random.default_rng(seed)
    resample = samples.resampled(rng)
    with warnings.catch_warnings():  # the caller sums these up
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        result = fit(
            resample, "hybrid" if model == "refined" else model, seed=rng, progress=False, **options
        )
        if model == "refined":
            result = refine(result, resample, seed=rng, progress=False)
    return pair_vector(result.couplings).astype(np.float32), result.converged is False


def bootstrap(
    data: Data,
    model: str = "hybrid",
    *,
    n_resamples: int = 200,
    level: float = 0.95,
    jobs: int = -1,
    weights: ArrayLike | None = None,
    block: int = 1,
    seed: Seed = None,
    progress: bool | None = None,
    **options: Any,
) -> Intervals:
    """Refit resamples of binary data, in parallel.

    Parameters
    ----------
    data, weights, block, seed, progress
        As in `fit`. With ``block``, whole blocks of rows are resampled.
    model : {"hybrid", "pairwise", "mlp", "refined"}
        "refined" runs `refine`, with its defaults, on each resample's hybrid fit.
    n_resamples : int
    level : float
        The share of the resamples that each interval holds.
    jobs : int
        Processes; -1 is one for each core.
    **options
        Passed to `fit`. A rule for ``l1`` chooses once, on the data as given.

    Returns
    -------
    Intervals
    """
    samples, rng = as_samples(data, weights, block), random_source(seed)
    n_spins, n_resamples = len(samples.names), whole_number("n_resamples", n_resamples, 2)
    if samples.alphabet:
        raise ValueError("bootstrap takes binary data")
    if real_number("level", level) >= 1:
        raise ValueError(f"level must be below 1, not {level}")
    check_units(samples, "the bootstrap")
    if n_resamples * n_spins**2 // 2 > MAX_STORED_COUPLINGS:
        raise ValueError(
            f"n_resamples is limited to {2 * MAX_STORED_COUPLINGS // n_spins**2} at N = {n_spins}"
        )
    if isinstance(options.get("l1"), str):
        options["l1"] = fit(samples, model, seed=rng, progress=progress, **options).l1

    seeds = rng.integers(2**63, size=n_resamples).tolist()
    tasks = (joblib.delayed(_refit)(samples, model, seed, options) for seed in seeds)
    fits = joblib.Parallel(jobs, return_as="generator")(tasks)
    bar = tqdm(
        fits,
        "bootstrap",
        n_resamples,
        leave=False,
        disable=None if progress is None else not progress,
    )
    rows, failures = zip(*bar, strict=True)
    warn_of_faults(
        (samples.resampled(np.random.default_rng(seed)) for seed in seeds), "resample", samples
    )
    if any(failures):
        message = f"{sum(failures)} of {n_resamples} resamples have not converged"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    lower, upper = np.quantile(rows, [(1 - level) / 2, (1 + level) / 2], axis=0)
    errors, unknown = np.std(rows, axis=0, ddof=1), pair_vector(undetermined_pairs(samples))
    reach = PRIOR_DEVIATION * ndtri((1 + level) / 2)
    lower[unknown], upper[unknown], errors[unknown] = -reach, reach, PRIOR_DEVIATION
    return Intervals(
        pair_matrix(lower, n_spins),
        pair_matrix(upper, n_spins),
        pair_matrix(errors, n_spins),
        level,
    )
