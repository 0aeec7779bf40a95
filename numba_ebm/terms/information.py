"""Sandwich covariances of models that are linear in their parameters: pairs and sparse terms.

Site i's flip energy is 2 s_i times a linear function of its features: 1, the other spins, and
the rest of each term that holds it. Pseudolikelihood is not a likelihood, so the covariance is
H⁻¹ C H⁻¹, with C the covariance of the gradient, and not the inverse Hessian H⁻¹.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from scipy.special import expit

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array
from numba_ebm.threads import threaded_map
from numba_ebm.training.model import pair_matrix, to_energy

_JITTER = 1e-7  # relative to the diagonal: float32's noise, so that equal features stay solvable


class Information:
    """The derivatives of a fitted model's loss on complete samples."""

    def __init__(self, samples: Samples, layout: Layout, parameters: Array, l2: Array) -> None:
        self._samples, self._layout, self._ridge = samples, layout, 2 * l2.astype(float) + 1e-12
        self._energy = to_energy(layout, parameters)
        self._site_terms = [
            [term for term, sites in enumerate(layout.terms) if site in sites]
            for site in range(layout.n_spins)
        ]

    def _derivatives(self, rows: slice) -> tuple[Array, Array, Array, Array]:
        """Spins, parities, slopes by the local fields, and the roots of their weighted curvatures.

        Each has one column for each sample.
        """
        samples, terms = self._samples, self._layout.terms
        flips = self._energy.flip_energies(samples.spins[rows]).T.astype(np.float32, order="C")
        spins = samples.spins[rows].T.astype(np.float32, order="C")
        if self._layout.screening:
            slopes = curvatures = np.exp(-flips / 2)
        else:
            slopes = 2 * expit(-flips)
            curvatures = slopes * (2 - slopes)
        parities = np.array([spins[list(sites)].prod(axis=0) for sites in terms], np.float32)
        roots = np.sqrt(
            curvatures * (samples.weights[rows] / len(samples.spins)).astype(np.float32)
        )
        return spins, parities.reshape(len(terms), spins.shape[1]), -slopes * spins, roots

    def _covariance(self, gradients: Callable[[slice], Array], ridge: Array) -> Array:
        """Of the mean of ``gradients(rows)``, which has one column for each sample."""

        def square(rows: slice) -> Array:
            shares = self._samples.independent_shares(gradients(rows).T, rows)
            return shares.T @ shares

        # The ridge counts as a prior, so that what the data cannot tell gets a wide error bar.
        covariance = np.diag(ridge / self._samples.size)
        for part in threaded_map(square, self._samples.chunks()):
            covariance += part
        return covariance

    def _features(self, site: int, spins: Array, parities: Array) -> Array:
        """Shape (N + the site's terms, samples). The site's own row is the 1 of its field."""
        features = np.concatenate([spins, parities[self._site_terms[site]] * spins[site]])
        features[site] = 1
        return features

    def _site_hessians(self, sites: list[int]) -> list[Array]:
        hessians = [np.zeros((self._layout.n_spins + len(self._site_terms[i]),) * 2) for i in sites]

        def squares(rows: slice) -> list[Array]:
            spins, parities, _, roots = self._derivatives(rows)
            scaled = (self._features(site, spins, parities) * roots[site] for site in sites)
            return [features @ features.T for features in scaled]

        for parts in threaded_map(squares, self._samples.chunks()):
            for hessian, part in zip(hessians, parts, strict=True):
                hessian += part
        for hessian in hessians:
            hessian[np.diag_indices_from(hessian)] *= 1 + _JITTER
        return hessians

    def standard_errors(self) -> Array:
        """Of every parameter, by the dense sandwich. The model must have fields."""
        layout, n_spins = self._layout, self._layout.n_spins
        places = layout.split(np.arange(layout.size))
        columns = (pair_matrix(places.couplings, n_spins) + np.diag(places.fields)).astype(int)
        hessian = np.diag(self._ridge)
        for site, block in enumerate(self._site_hessians(list(range(n_spins)))):
            own = np.append(columns[site], places.terms[self._site_terms[site]])
            hessian[np.ix_(own, own)] += block

        def gradients_of(rows: slice) -> Array:
            spins, parities, slopes, _ = self._derivatives(rows)
            gradients = np.empty((layout.size, spins.shape[1]), np.float32)
            parts, by_flip, first = layout.split(gradients), slopes * spins, 0
            parts.fields[:] = slopes
            for site in range(n_spins):
                later, last = slice(site + 1, None), first + n_spins - site - 1
                parts.couplings[first:last] = (
                    slopes[site] * spins[later] + spins[site] * slopes[later]
                )
                first = last
            for term, sites in enumerate(layout.terms):
                parts.terms[term] = parities[term] * by_flip[list(sites)].sum(axis=0)
            return gradients

        covariance = self._covariance(gradients_of, self._ridge)
        inverse = scipy.linalg.inv(hessian, overwrite_a=True)
        return np.sqrt(np.abs(np.einsum("ij,ij->i", inverse @ covariance, inverse)))

    def term_sandwich(self) -> tuple[Array, Array]:
        """The terms' inverse Hessian and covariance, both (T, T).

        Each site's features are freed of its own field and pairs. That ignores J_ij = J_ji, so
        it errs a little on the large side, and needs no matrix of all the parameters.
        """
        n_spins, n_terms = self._layout.n_spins, len(self._layout.terms)
        sites = [site for site, terms in enumerate(self._site_terms) if terms]
        ridge = self._layout.split(self._ridge).terms
        hessian, residuals = np.diag(ridge), []
        for site, block in zip(sites, self._site_hessians(sites), strict=True):
            pairs, mixed = (
                block[:n_spins, :n_spins] + ridge[0] / 2 * np.eye(n_spins),
                block[:n_spins, n_spins:],
            )
            regression, own = np.linalg.solve(pairs, mixed), self._site_terms[site]
            hessian[np.ix_(own, own)] += block[n_spins:, n_spins:] - mixed.T @ regression
            residuals.append(np.hstack([-regression.T, np.eye(len(own))], dtype=np.float32))

        def gradients_of(rows: slice) -> Array:
            spins, parities, slopes, _ = self._derivatives(rows)
            gradients = np.zeros((n_terms, spins.shape[1]), np.float32)
            for site, residual in zip(sites, residuals, strict=True):
                gradients[self._site_terms[site]] += slopes[site] * (
                    residual @ self._features(site, spins, parities)
                )
            return gradients

        inverse = np.linalg.inv(hessian)
        return inverse, inverse @ self._covariance(gradients_of, ridge) @ inverse
