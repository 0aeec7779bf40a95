"""From a fitted network to pairs plus named higher-order terms."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.backends import cpu
from numba_ebm.backends.interface import Layout
from numba_ebm.checks import Seed, random_source, real_number, whole_number
from numba_ebm.data import Data, Samples, as_samples
from numba_ebm.energies import Energy
from numba_ebm.errors import ConvergenceWarning
from numba_ebm.inference.cautions import warn_of_bias
from numba_ebm.inference.limits import check_columns, check_refinable, check_units
from numba_ebm.inference.outcome import snapshot, with_errors
from numba_ebm.inference.result import FitResult
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.terms import IndexSet
from numba_ebm.sampling.completion import guess_missing, redraw
from numba_ebm.terms.information import Information
from numba_ebm.terms.pruning import significant_terms, z_bars
from numba_ebm.terms.search import find_candidates, network_seeds
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import LBFGS
from numba_ebm.training.loop import Training
from numba_ebm.training.objective import Penalty, weak_ridge

_MOST_ROUNDS = 20
_MOST_TERMS = 2000
# Scores understate what a refit will find, so candidates are admitted leniently.
_NULL_CANDIDATES = 20.0


class _SparseFit:
    """The convex fit of pairs and a changing set of terms."""

    def __init__(self, training: Training, samples: Samples, rate: float) -> None:
        self._training, self._observed, self._rate = training, samples, rate
        filled = guess_missing(samples.spins, samples.mean_spins, training.rng)
        self.samples, self.penalty = replace(samples, spins=filled), Penalty(weak_ridge(samples))
        self.layout = Layout(len(samples.names), 0, True, True)
        self.parameters = self.layout.vector()

    def redraw_missing(self, energy: Energy) -> None:
        redraw(energy, self._observed.spins, self.samples.spins, 10, self._training.rng)

    def refit(self, terms: list[IndexSet]) -> None:
        parts = self.layout.split(self.parameters)
        values = dict(zip(self.layout.terms, parts.terms, strict=True))
        self.layout = replace(self.layout, terms=tuple(terms))
        known = np.array([values.get(sites, 0.0) for sites in terms])
        start = self.layout.vector(fields=parts.fields, couplings=parts.couplings, terms=known)
        optimizer = LBFGS(0.1 / self.samples.size**0.5)
        self.parameters = self._training.run(
            f"{len(terms)} terms", self.samples, self.layout, start, optimizer, self.penalty
        )

    def _inflation(self) -> Array:
        """Of each term's standard error, for the rows in which its spins are drawn, not seen."""
        observed = self._observed
        seen = [
            observed.spins[:, sites].all(axis=1) @ observed.weights for sites in self.layout.terms
        ]
        return np.sqrt(2 * len(observed.spins) / np.maximum(seen, 1e-9) - 1)

    def prune(self) -> bool:
        """Drop the terms that fail their test, and refit. Returns whether there were any."""
        if not (terms := self.layout.terms):
            return False
        l2 = self._training.objective.l2
        inverse, covariance = Information(
            self.samples, self.layout, self.parameters, l2
        ).term_sandwich()
        if not self._observed.is_complete:
            covariance *= np.outer(inflation := self._inflation(), inflation)
        values, orders = self.layout.split(self.parameters).terms, np.array([*map(len, terms)])
        kept = significant_terms(values, inverse, covariance, orders, self.samples, self._rate)
        if not kept.all():
            self.refit([sites for sites, is_kept in zip(terms, kept, strict=True) if is_kept])
        return not kept.all()


def _search(training: Training, model: _SparseFit, start: Energy, max_order: int) -> bool:
    """Add, refit and prune until a thorough round finds nothing new. Returns whether one did."""
    n_spins, energy, ever_held = start.n_spins, start, set[IndexSet]()
    hints = [*network_seeds(start.network, max_order), *start.interactions.terms]
    bars, is_thorough = z_bars(n_spins, max_order, _NULL_CANDIDATES), False
    for _ in range(_MOST_ROUNDS):
        model.redraw_missing(energy)
        model.refit(held := list(model.layout.terms))
        with single_threaded_blas():
            found = find_candidates(
                training.objective.energy(), model.samples, hints, bars, is_thorough, training.rng
            )
        if found := found[: min(2 * n_spins, _MOST_TERMS - len(held))]:
            model.refit(held + found)
            model.prune()
        energy, new = training.objective.energy(), set(model.layout.terms) - ever_held
        if is_thorough and not new:
            return len(held) < _MOST_TERMS
        ever_held |= new
        is_thorough = len(new) <= n_spins // 4
    return False


def refine(
    result: FitResult,
    data: Data,
    *,
    false_discovery_rate: float = 0.01,
    max_order: int = 10,
    weights: ArrayLike | None = None,
    block: int = 1,
    seed: Seed = None,
    progress: bool | None = None,
) -> FitResult:
    """Find sparse higher-order terms, and refit the pairs together with them.

    Parameters
    ----------
    result : FitResult
        Its network, if it has one, suggests where to search.
    data : array_like or Table, shape (M, N)
        The samples that were fitted, with N up to 256.
    false_discovery_rate : float
        The expected share of false terms, allowing for every index set that could be named. On
        purely pairwise data, it bounds the chance of naming any.
    max_order : int
        The most spins in a term.
    weights, block, seed, progress
        As in `fit`.

    Returns
    -------
    FitResult
        With ``interactions``, ``interaction_errors`` and ``standard_errors``.
    """
    if not isinstance(result, FitResult):
        raise TypeError(f"refine takes the result of a binary fit, not {type(result).__name__}")
    samples, n_spins = as_samples(data, weights, block), len(result.names)
    check_columns(samples, result.names)
    if samples is not data:  # the bootstrap has checked the data that its resamples come from
        check_units(samples, "refine")
    check_refinable(n_spins)
    if real_number("false_discovery_rate", false_discovery_rate) >= 1:
        raise ValueError(f"false_discovery_rate must be below 1, not {false_discovery_rate}")
    max_order = min(whole_number("max_order", max_order, 3), n_spins)

    samples = replace(samples, names=result.names)
    training = Training(cpu.BACKEND, random_source(seed), progress)
    model = _SparseFit(training, samples.spread(), false_discovery_rate)
    is_exhausted = _search(training, model, result.energy, max_order)
    while model.prune():
        pass
    training.run("refined", samples, model.layout, model.parameters, LBFGS(), model.penalty)
    if not is_exhausted:
        message = "the search ended while it was still finding terms; they may not be sparse"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    refined = with_errors(snapshot(training, samples), training, samples, model.penalty)
    converged = is_exhausted and training.converged
    refined = replace(refined, model="refined", converged=converged, validation=result.validation)
    warn_of_bias(refined)
    return refined
