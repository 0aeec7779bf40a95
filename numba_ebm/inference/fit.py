"""Fitting a model to samples."""

import warnings
from collections.abc import Callable

from numpy.typing import ArrayLike

from numba_ebm.backends import select_backend
from numba_ebm.backends.interface import Layout
from numba_ebm.checks import Seed, flag, one_of, random_source, real_number, whole_number
from numba_ebm.data import as_samples
from numba_ebm.errors import ConvergenceWarning
from numba_ebm.inference.result import FitResult
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.loop import Optimizer, Training
from numba_ebm.training.model import initial_parameters, pair_matrix
from numba_ebm.training.objective import Objective
from numba_ebm.training.optimizers import SGD, Minibatch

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


def _snapshot(training: Training, model: str) -> FitResult:
    objective = training.objective
    layout, parameters = objective.layout, objective.trainer.read("parameters")
    return FitResult(
        model=model,
        energy=objective.energy(parameters),
        explicit_couplings=pair_matrix(layout.split(parameters).couplings, layout.n_spins),
        names=objective.samples.names,
        history=training.history,
        converged=training.converged,
    )


def fit(
    data: ArrayLike,
    model: str = "hybrid",
    *,
    hidden: int = 128,
    optimizer: Optimizer | None = None,
    fields: bool = True,
    l2: float = 0.0,
    absorber: bool = False,
    weights: ArrayLike | None = None,
    seed: Seed = None,
    device: str = "cpu",
    progress: bool | None = None,
    callback: Callable[[FitResult], object] | None = None,
) -> FitResult:
    """Fit an energy to binary samples by pseudolikelihood.

    Parameters
    ----------
    data : array_like, shape (M, N)
        One sample a row, coded ±1, 0/1 or as booleans. A data frame's columns give the names.
    model : {"hybrid", "pairwise", "mlp"}
        A pairwise energy plus a network, or either alone.
    hidden : int
        The network's width, H.
    optimizer : SGD, Adam or LBFGS, optional
        Runs as given. The default is `LBFGS` for the pairwise model, and otherwise `SGD`.
    fields : bool
        Whether the pairwise part has fields. The paper's has none.
    l2 : float
        Adds ``l2`` times the sum of the squared couplings (each pair once), weights and readout.
    absorber : bool
        Every 5 epochs, subtract the network's pair coefficients from the energy, so that the
        explicit couplings learn them. Needs the hybrid model, and SGD or Adam.
    weights : array_like, shape (M,), optional
        Relative weights of the samples.
    seed : int or numpy.random.Generator, optional
        The same seed and number of threads give the same bits.
    device : {"cpu", "cuda"}
    progress : bool, optional
        Whether to show a progress bar; by default, only at a terminal or in a notebook.
    callback : callable, optional
        Called with the result so far after each epoch. Returning True ends the training.

    Returns
    -------
    FitResult

    Raises
    ------
    DivergenceError
        If the loss ends far above chance, or the parameters stop being finite.
    FitInterrupted
        On Ctrl-C. It is a `KeyboardInterrupt` whose ``result`` is the model so far.
    """
    backend, rng, samples = select_backend(device), random_source(seed), as_samples(data, weights)
    n_samples, n_spins = samples.spins.shape
    layout = _layout(model, n_samples, n_spins, hidden, fields)
    l2 = real_number("l2", l2, zero_allowed=True)
    if optimizer is None:
        optimizer = LBFGS() if model == "pairwise" else SGD()
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be SGD(...), Adam(...) or LBFGS(...), not {optimizer!r}")
    if flag("absorber", absorber) and not (model == "hybrid" and isinstance(optimizer, Minibatch)):
        raise ValueError("the absorber needs the hybrid model, trained by SGD or Adam")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the result so far, not {callback!r}")

    batch_size = optimizer.batch_size if isinstance(optimizer, Minibatch) else None
    objective = Objective(backend, samples, layout, initial_parameters(layout, rng), batch_size, l2)
    training = Training(objective, optimizer, absorber)
    try:
        training.run(
            rng, progress, lambda: callback is not None and callback(_snapshot(training, model))
        )
    except KeyboardInterrupt as interrupt:
        raise FitInterrupted(_snapshot(training, model)) from interrupt
    if training.converged is False:
        message = f"the fit has not converged after {len(training.history)} epochs"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return _snapshot(training, model)
