"""Fitting a model to samples."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from numba_ebm.backends import select_backend
from numba_ebm.backends.interface import Layout
from numba_ebm.checks import Seed, flag, one_of, random_source, real_number, whole_number
from numba_ebm.data import Data, Samples, as_samples, faults
from numba_ebm.data.alignment import Alignment
from numba_ebm.errors import ConvergenceWarning
from numba_ebm.inference.automatic import fit_network
from numba_ebm.inference.cautions import warn_of_bias, warn_of_separation
from numba_ebm.inference.limits import check_size, check_units
from numba_ebm.inference.outcome import snapshot, with_errors
from numba_ebm.inference.result import Result
from numba_ebm.inference.sparsity import choose_l1
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import default_lbfgs
from numba_ebm.training.loop import Optimizer, StoppedEarly, Training
from numba_ebm.training.model import starting_point
from numba_ebm.training.objective import Penalty, weak_ridge
from numba_ebm.training.optimizers import Minibatch

# CCMpred's penalties on an alignment's summed loss: 0.2 (L - 1) on couplings, and this on fields.
_COUPLING_PENALTY_PER_SITE = 0.2
_FIELD_PENALTY = 0.01


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a fit.

    Attributes
    ----------
    result : FitResult or CategoricalResult
        The model as it stood. At a prompt, it is ``sys.last_value.result``.
    """

    def __init__(self, result: Result) -> None:
        super().__init__("the model so far is this exception's .result")
        self.result = result


def _layout(samples: Samples, model: str, hidden: int, fields: bool, objective: str) -> Layout:
    one_of("model", model, ("hybrid", "pairwise", "mlp"))
    one_of("objective", objective, ("pseudolikelihood", "screening"))
    layout = Layout(
        n_spins=len(samples.names),
        hidden=0 if model == "pairwise" else whole_number("hidden", hidden, 1),
        has_fields=flag("fields", fields) and model != "mlp",
        has_pairs=model != "mlp",
        screening=objective == "screening",
        letters=len(samples.alphabet),
    )
    check_size(samples, layout)
    return layout


def _default_penalty(data: Data, samples: Samples) -> Penalty:
    if not isinstance(data, Alignment):
        return Penalty(weak_ridge(samples))
    total = len(data.codes) if data.weights is None else float(data.weights.sum())
    return Penalty(
        _COUPLING_PENALTY_PER_SITE * (len(data.names) - 1) / total, _FIELD_PENALTY / total
    )


def _refuse_unless(is_allowed: bool, needs: str, **is_used: object) -> None:
    for name, used in is_used.items():
        if used and not is_allowed:
            raise ValueError(f"{name} needs {needs}")


def fit(
    data: Data,
    model: str | None = None,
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
    callback: Callable[[Any], object] | None = None,
) -> Any:
    """Fit an energy to binary or categorical samples.

    Parameters
    ----------
    data : array_like, sparse matrix, DataFrame, Table, Categorical or Alignment
        Shape (M, N), one sample a row. Binary data is coded ±1, 0/1, 1/2, or as booleans or yes/no
        words. NaN is missing.
    model : {"hybrid", "pairwise", "mlp"}
        A pairwise energy plus a network, or either alone. The default is "hybrid", and
        "pairwise" for an alignment.
    hidden : int
        The network's width, H.
    optimizer : SGD, Adam or LBFGS, optional
        Runs as given. Without one, the pairwise model is fitted to convergence, and a network
        tunes itself on a held-out split; a hybrid that is no better there than the pairwise
        model gives way to it, except on an alignment.
    objective : {"pseudolikelihood", "screening"}
        A site's loss is log(1 + exp(-Δ)), or exp(-Δ / 2).
    fields : bool
        Whether the pairwise part has fields. The paper's has none.
    l2 : float, optional
        Adds ``l2`` times the sum of the squared couplings (each pair once), weights and readout.
        The default is 0 with an optimizer. Otherwise it is 0.1 / M, which keeps couplings finite,
        or for an alignment 0.2 (L - 1) / ``weights.sum()``.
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
    FitResult or CategoricalResult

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
    samples, rng = as_samples(data, weights, block), random_source(seed)
    if model is None:
        model = "pairwise" if isinstance(data, Alignment) else "hybrid"
    layout = _layout(samples, model, hidden, fields, objective)
    rule = one_of("l1", l1, ("ebic", "cv")) if isinstance(l1, str) else None
    penalty = _default_penalty(data, samples) if optimizer is None else Penalty()
    penalty = penalty._replace(
        l2=penalty.l2 if l2 is None else real_number("l2", l2, zero_allowed=True),
        couplings_l1=0.0 if rule else real_number("l1", l1, zero_allowed=True),
        network_pairs=real_number("pair_penalty", pair_penalty, zero_allowed=True),
    )
    if not isinstance(optimizer, Optimizer | None):
        raise TypeError(f"optimizer must be SGD(...), Adam(...) or LBFGS(...), not {optimizer!r}")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the result so far, not {callback!r}")
    hybrid_only = {"absorber": flag("absorber", absorber), "pair_penalty": pair_penalty}
    pairwise_only = {"l1": l1, "standard_errors": flag("standard_errors", standard_errors)}
    others = {"screening": layout.screening, f"device={device!r}": device != "cpu"}
    _refuse_unless(not layout.letters, "binary data", **hybrid_only, **pairwise_only, **others)
    _refuse_unless(model == "hybrid", "the hybrid model", **hybrid_only)
    _refuse_unless(model == "pairwise", 'the model "pairwise"', **pairwise_only)
    _refuse_unless(isinstance(optimizer, Minibatch), "optimizer=SGD() or Adam()", absorber=absorber)
    _refuse_unless(not l1, "a fit without l1; use bootstrap", standard_errors=standard_errors)
    backend, is_automatic = select_backend(device), optimizer is None and model != "pairwise"
    # The bootstrap has checked the data that its resamples come from.
    if (is_automatic or rule == "cv" or standard_errors) and samples is not data:
        check_units(samples, "standard_errors" if standard_errors else "a held-out split")

    def so_far() -> Any:
        return snapshot(training, samples, data)

    training = Training(backend, rng, progress, lambda: callback and callback(so_far()))
    with single_threaded_blas():
        faults.warn(faults.column_faults(samples))
    try:
        if is_automatic:
            validation = fit_network(training, samples, layout, penalty)
            result = replace(so_far(), validation=validation)
        else:
            if rule:
                penalty = penalty._replace(
                    couplings_l1=choose_l1(training, samples, layout, penalty, rule)
                )
            start = starting_point(layout, samples, rng)
            training.run(
                model, samples, layout, start, optimizer or default_lbfgs(layout), penalty, absorber
            )
            result = replace(so_far(), l1=penalty.couplings_l1) if l1 else so_far()
        if standard_errors:
            result = with_errors(result, training, samples, penalty)
    except StoppedEarly:
        return so_far()
    except KeyboardInterrupt as interrupt:
        if not hasattr(training, "objective"):
            raise
        raise FitInterrupted(so_far()) from interrupt
    if optimizer is None and not layout.letters:
        warn_of_separation(result, samples)
        warn_of_bias(result)
    if result.converged is False:
        message = f"the fit has not converged after {len(result.history)} epochs"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result
