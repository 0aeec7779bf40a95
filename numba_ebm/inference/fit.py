"""Fitting a model to samples."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.backends import select_backend
from numba_ebm.backends.interface import Layout
from numba_ebm.checks import Seed, flag, one_of, random_source, real_number, whole_number
from numba_ebm.data import Data, Samples, as_samples, faults, row_blocks
from numba_ebm.energies import Energy
from numba_ebm.errors import ConvergenceWarning
from numba_ebm.inference.automatic import LEAST_SAMPLES, fit_network
from numba_ebm.inference.outcome import snapshot, with_errors
from numba_ebm.inference.result import FitResult
from numba_ebm.inference.sparsity import choose_l1
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.loop import Optimizer, StoppedEarly, Training
from numba_ebm.training.model import initial_parameters
from numba_ebm.training.objective import Penalty, weak_ridge
from numba_ebm.training.optimizers import Minibatch

MAX_SPINS = 5_000
MAX_NETWORK_WEIGHTS = 2**26


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a fit.

    Attributes
    ----------
    result : FitResult
        The model as it stood. At a prompt, it is ``sys.last_value.result``.
    """

    def __init__(self, result: FitResult) -> None:
        super().__init__("the model so far is this exception's .result")
        self.result = result


def _layout(model: str, n_samples: int, n_spins: int, hidden: int, fields: bool) -> Layout:
    one_of("model", model, ("hybrid", "pairwise", "mlp"))
    hidden = 0 if model == "pairwise" else whole_number("hidden", hidden, 1)
    if not 2 <= n_spins <= MAX_SPINS:
        hint = "; are the samples in columns? Then transpose them" if n_spins > n_samples else ""
        raise ValueError(f"a fit takes 2 to {MAX_SPINS} variables, not {n_spins}{hint}")
    if n_spins * hidden > MAX_NETWORK_WEIGHTS:
        raise ValueError(f"hidden is limited to {MAX_NETWORK_WEIGHTS // n_spins} at N = {n_spins}")
    has_pairs = model != "mlp"
    return Layout(n_spins, hidden, flag("fields", fields) and has_pairs, has_pairs)


def _require_splittable(samples: Samples) -> None:
    units = samples.counts.sum() if samples.block == 1 else samples.n_blocks
    if units < LEAST_SAMPLES:
        noun = "samples" if samples.block == 1 else f"blocks of {samples.block}"
        raise ValueError(
            f"a held-out split needs at least {LEAST_SAMPLES} {noun}, and there are {units}; "
            "the plain pairwise model needs no split"
        )


def _separated(energy: Energy, samples: Samples) -> list[str]:
    """The varying columns whose every value the model's other spins predict."""
    is_separated, n_spins = np.abs(samples.mean_spins) < 1 - 1e-9, len(samples.names)
    for rows in row_blocks(len(samples.spins), 8 * n_spins):
        whole = samples.spins[rows][samples.spins[rows].all(axis=1)]
        is_separated &= (energy.flip_energies(whole) > 0).all(axis=0) & (len(whole) > 0)
        if not is_separated.any():
            break
    return [repr(samples.names[site]) for site in np.flatnonzero(is_separated)]


def fit(
    data: Data,
    model: str = "hybrid",
    *,
    hidden: int = 128,
    optimizer: Optimizer | None = None,
    objective: str = "pseudolikelihood",
    fields: bool = True,
    l2: float | None = None,
    l1: float | str = 0.0,
    pair_penalty: float = 0.0,
    absorber: bool = False,
    standard_errors: bool = False,
    weights: ArrayLike | None = None,
    block: int = 1,
    seed: Seed = None,
    device: str = "cpu",
    progress: bool | None = None,
    callback: Callable[[FitResult], object] | None = None,
) -> FitResult:
    """Fit an energy to binary samples.

    Parameters
    ----------
    data : array_like, sparse matrix, DataFrame or Table, shape (M, N)
        One sample a row, coded ±1, 0/1, 1/2, or as booleans or yes/no words. NaN is missing.
    model : {"hybrid", "pairwise", "mlp"}
        A pairwise energy plus a network, or either alone.
    hidden : int
        The network's width, H.
    optimizer : SGD, Adam or LBFGS, optional
        Runs as given. Without one, the pairwise model is fitted to convergence, and a network
        tunes itself on a held-out split; a hybrid that is no better there than the pairwise
        model gives way to it.
    objective : {"pseudolikelihood", "screening"}
        A site's loss is log(1 + exp(-Δ)), or exp(-Δ / 2).
    fields : bool
        Whether the pairwise part has fields. The paper's has none.
    l2 : float, optional
        Adds ``l2`` times the sum of the squared couplings (each pair once), weights and readout.
        The default is 0 with an optimizer, and otherwise 0.1 / M, which keeps couplings finite.
    l1 : float, "ebic" or "cv"
        For the pairwise model, adds ``l1`` times the sum of the absolute couplings. The two rules
        choose it by the extended BIC, or by five-fold cross-validation.
    pair_penalty : float
        For the hybrid, adds this times the sum of the network's squared pair coefficients.
    absorber : bool
        Every 5 epochs, subtract the network's pair coefficients from the energy, so that the
        explicit couplings learn them. Needs the hybrid model, and SGD or Adam.
    standard_errors : bool
        For the pairwise model without ``l1``, also estimate the couplings' standard errors.
    weights : array_like, shape (M,), optional
        Whole numbers count observations. Any others are relative weights.
    block : int
        For a time series: splits and standard errors keep this many consecutive rows together.
    seed : int or numpy.random.Generator, optional
        The same seed and number of threads give the same bits.
    device : {"cpu", "cuda"}
    progress : bool, optional
        Whether to show a progress bar; by default, only at a terminal or in a notebook.
    callback : callable, optional
        Called with the result so far after each epoch. Returning True ends the fit.

    Returns
    -------
    FitResult

    Raises
    ------
    DivergenceError
        If the loss ends far above chance, or the parameters stop being finite.
    FitInterrupted
        On Ctrl-C. It is a `KeyboardInterrupt` whose ``result`` is the model so far.

    Warns
    -----
    DataWarning
        Naming the columns that are constant, almost constant, duplicated or separated.
    """
    backend, rng, samples = (
        select_backend(device),
        random_source(seed),
        as_samples(data, weights, block),
    )
    layout = _layout(model, *samples.spins.shape, hidden, fields)
    one_of("objective", objective, ("pseudolikelihood", "screening"))
    layout = replace(layout, screening=objective == "screening")
    rule = one_of("l1", l1, ("ebic", "cv")) if isinstance(l1, str) else None
    if l2 is None:
        l2 = weak_ridge(samples) if optimizer is None else 0.0
    penalty = Penalty(
        l2=real_number("l2", l2, zero_allowed=True),
        couplings_l1=0.0 if rule else real_number("l1", l1, zero_allowed=True),
        network_pairs=real_number("pair_penalty", pair_penalty, zero_allowed=True),
    )
    if not isinstance(optimizer, Optimizer | None):
        raise TypeError(f"optimizer must be SGD(...), Adam(...) or LBFGS(...), not {optimizer!r}")
    if flag("absorber", absorber) and not (model == "hybrid" and isinstance(optimizer, Minibatch)):
        raise ValueError("the absorber needs the hybrid model, and optimizer=SGD() or Adam()")
    if pair_penalty and model != "hybrid":
        raise ValueError("pair_penalty needs the hybrid model")
    if l1 and model != "pairwise":
        raise ValueError("l1 needs the pairwise model")
    if flag("standard_errors", standard_errors) and (l1 or model != "pairwise"):
        raise ValueError(
            "standard_errors needs the pairwise model without l1; use refine or bootstrap"
        )
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the result so far, not {callback!r}")
    is_automatic = optimizer is None and model != "pairwise"
    if is_automatic or rule == "cv":
        _require_splittable(samples)
    with single_threaded_blas():
        faults.warn(faults.column_faults(samples))

    training: Training = Training(
        backend, rng, progress, lambda: callback and callback(snapshot(training, samples))
    )
    validation = None
    try:
        if is_automatic:
            validation = fit_network(training, samples, layout, penalty)
        else:
            if rule:
                penalty = penalty._replace(
                    couplings_l1=choose_l1(training, samples, layout, penalty, rule)
                )
            start = initial_parameters(layout, rng)
            training.run(model, samples, layout, start, optimizer or LBFGS(), penalty, absorber)
        result = replace(
            snapshot(training, samples), validation=validation, l1=penalty.couplings_l1
        )
        if standard_errors:
            result = with_errors(result, training, samples, penalty)
    except StoppedEarly:
        return snapshot(training, samples)
    except KeyboardInterrupt as interrupt:
        if not hasattr(training, "objective"):
            raise
        raise FitInterrupted(snapshot(training, samples)) from interrupt
    if optimizer is None:
        faults.warn({faults.SEPARATED: _separated(result.energy, samples)})
    if result.converged is False:
        message = f"the fit has not converged after {len(result.history)} epochs"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result
