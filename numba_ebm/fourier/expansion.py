"""The public functions, and the choice among the three methods."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.backends import select_backend
from numba_ebm.checks import Seed, finite_array, one_of, random_source, whole_number
from numba_ebm.energies import CategoricalEnergy, Energy, check_energy
from numba_ebm.energies.enumeration import all_energies
from numba_ebm.fourier import blocks, polynomial, quadrature
from numba_ebm.fourier.subsets import all_subsets, chosen_subsets, symmetric_array
from numba_ebm.kernels.arrays import Array, Probe
from numba_ebm.kernels.cpu.spectrum import walsh_hadamard_stage

MAX_TRIPLET_SPINS = 400  # the result alone then takes 512 MB


@dataclass(frozen=True)
class Estimate:
    """Monte Carlo estimates of S coefficients.

    Attributes
    ----------
    values, standard_errors : ndarray, shape (S,)
    """

    values: Array
    standard_errors: Array


def _reference_means(reference: ArrayLike | None, n_spins: int) -> Array:
    if reference is None:
        return np.zeros(n_spins)
    means = finite_array("reference", reference, (n_spins,))
    if np.abs(means).max() > 1:
        raise ValueError("reference holds mean spins, which must lie between -1 and 1")
    return means


def _enumerated(energy: Energy, means: Array, subsets: Array) -> Array:
    spectrum = all_energies(energy)
    for site, mean in enumerate(means):
        walsh_hadamard_stage(spectrum, 2**site, mean)
    return -spectrum[np.where(subsets < len(means), 2**subsets, 0).sum(axis=1)]


def _sampled(
    energy: Energy,
    means: Array,
    subsets: Array,
    n_samples: int = 1_000_000,
    seed: Seed = None,
    device: str = "cpu",
) -> Estimate:
    backend, rng = select_backend(device), random_source(seed)
    n_samples = whole_number("n_samples", n_samples, 2)
    if np.abs(means.astype(np.float32)).max() == 1:
        raise ValueError(
            "Monte Carlo cannot vary a spin whose reference is ±1; use the exact method"
        )
    # A constant in the energy adds noise and nothing else, so a pilot's mean is taken out.
    pilot = rng.random((256, len(means))) < (1 + means) / 2
    offset = np.float32(energy(pilot).mean())
    probe = Probe(subsets, means.astype(np.float32), offset, rng.integers(2**64, dtype=np.uint64))
    mean, mean_square = backend.moment_sums(check_energy(energy), probe, n_samples) / n_samples
    variance = np.maximum(mean_square - mean**2, 0) / (n_samples - 1)
    return Estimate(-mean - offset * (subsets[:, 0] == len(means)), np.sqrt(variance))


def _expand(
    energy: Energy,
    subsets: Array,
    method: str,
    reference: ArrayLike | None,
    options: dict[str, Any],
    is_whole_order: bool,
) -> Array:
    arrays, means = check_energy(energy), _reference_means(reference, energy.n_spins)
    one_of("method", method, ("exact", "enumerate", "monte_carlo"))
    allowed = {"n_samples", "seed", "device"} if method == "monte_carlo" else set()
    if unknown := sorted(options.keys() - allowed):
        raise TypeError(f"method {method!r} takes no option {unknown[0]!r}")
    if method == "monte_carlo":
        return _sampled(energy, means, subsets, **options).values
    if method == "enumerate":
        return _enumerated(energy, means, subsets)

    values = polynomial.pairwise_coefficients(arrays, means, subsets)
    if len(arrays.term_values):
        values += polynomial.term_coefficients(arrays, means, subsets)
    if is_whole_order:
        return values + quadrature.dense_coefficients(arrays, means, subsets.shape[1])[*subsets.T]
    return values + quadrature.chosen_coefficients(arrays, means, subsets)


def _whole_order(
    order: int,
    energy: Energy | CategoricalEnergy,
    method: str,
    reference: ArrayLike | None,
    options: dict[str, Any],
) -> Array:
    if isinstance(energy, CategoricalEnergy):
        if method != "exact" or options:
            raise ValueError("a categorical energy has only the exact method, with no options")
        return (blocks.letter_fields, blocks.pair_blocks)[order - 1](energy._arrays, reference)
    n_spins = len(check_energy(energy).fields)
    subsets = all_subsets(order, n_spins)
    values = _expand(energy, subsets, method, reference, options, is_whole_order=True)
    return symmetric_array(subsets, values, n_spins)


def coefficients(
    energy: Energy,
    subsets: Iterable[Iterable[int]],
    method: str = "exact",
    reference: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """The coefficients ξ_I of chosen index sets.

    Parameters
    ----------
    energy : Energy
    subsets : iterable of S tuples of int
        Of any orders. The empty tuple gives minus the mean energy.
    method : {"exact", "enumerate", "monte_carlo"}
        A quadrature accurate to about 1e-11; a Walsh-Hadamard transform of all states, up to
        N = 24; or the paper's estimator.
    reference : array_like, shape (N,), optional
        The mean spins m around which to expand; zero by default.
    **options
        For "monte_carlo": ``n_samples``, ``seed`` and ``device``, as in `monte_carlo`.

    Returns
    -------
    ndarray, shape (S,)
    """
    rows = chosen_subsets(subsets, len(check_energy(energy).fields))
    return _expand(energy, rows, method, reference, options, is_whole_order=False)


def fields(
    energy: Energy | CategoricalEnergy,
    method: str = "exact",
    reference: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """All coefficients of order one. The parameters are those of `coefficients`.

    Returns
    -------
    ndarray, shape (N,)
        Or (L, q) for a categorical energy; see `couplings`.
    """
    return _whole_order(1, energy, method, reference, options)


def couplings(
    energy: Energy | CategoricalEnergy,
    method: str = "exact",
    reference: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """All coefficients of order two. The parameters are those of `coefficients`.

    Returns
    -------
    ndarray, shape (N, N)
        Symmetric, with a zero diagonal. For a categorical energy, blocks of shape (L, L, q, q)
        that average to zero under ``reference``: letter frequencies (L, q), uniform by default.
    """
    return _whole_order(2, energy, method, reference, options)


def triplets(
    energy: Energy, method: str = "exact", reference: ArrayLike | None = None, **options: Any
) -> Array:
    """All coefficients of order three, up to N = 400. The parameters are those of `coefficients`.

    Returns
    -------
    ndarray, shape (N, N, N)
        Symmetric, and zero where two indices are equal.
    """
    if len(check_energy(energy).fields) > MAX_TRIPLET_SPINS:
        raise ValueError(
            f"all triplets are limited to N = {MAX_TRIPLET_SPINS} spins, and this energy has "
            f"{energy.n_spins}; ask fourier.coefficients for the ones you need"
        )
    return _whole_order(3, energy, method, reference, options)


def monte_carlo(
    energy: Energy,
    subsets: Iterable[Iterable[int]],
    reference: ArrayLike | None = None,
    *,
    n_samples: int = 1_000_000,
    seed: Seed = None,
    device: str = "cpu",
) -> Estimate:
    """The paper's estimator of chosen coefficients, with its standard errors.

    Parameters
    ----------
    energy, subsets, reference
        As in `coefficients`.
    n_samples : int
        Independent configurations drawn from the reference.
    seed : int or numpy.random.Generator, optional
        The same seed draws the same configurations on every device.
    device : {"cpu", "cuda"}

    Returns
    -------
    Estimate
    """
    n_spins = len(check_energy(energy).fields)
    means, rows = _reference_means(reference, n_spins), chosen_subsets(subsets, n_spins)
    return _sampled(energy, means, rows, n_samples, seed, device)
