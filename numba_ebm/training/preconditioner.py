"""An approximate inverse Hessian of the pairwise loss, from the data's first two moments.

In terms of centred spins s - m, the fields decouple from the couplings, and the Hessian maps a
change X of the couplings to about D X C + C X D. Here C is the spins' covariance, and the
diagonal D holds what is left of each variance once the other spins are known. The map is
diagonal in the eigenvectors that C and D share. A sparse term counts as what is left of it once
its centred fields and pairs are taken out.
"""

import itertools

import numpy as np
from scipy.sparse import dok_array

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.formulas import pair_index
from numba_ebm.training.model import pair_matrix, pair_vector

# Beyond these, the eigenvectors cost more than they save, and correlations are ignored.
_MOST_SPINS = 2048
_LEAST_SAMPLES_PER_SPIN = 4


class Preconditioner:
    def __init__(self, samples: Samples, layout: Layout, l2: Array) -> None:
        self._layout, n_spins = layout, layout.n_spins
        self._means = samples.mean_spins if layout.has_fields else np.zeros(n_spins)
        floor = 4 / samples.size
        variances = np.maximum(1 - self._means**2, 0) + floor
        self._curvature = self._diagonal(variances, variances) + 2 * l2
        self._term_shares = self._shares_of_terms() if layout.terms else None
        self._vectors = None
        most_spins = min(_MOST_SPINS, samples.size // _LEAST_SAMPLES_PER_SPIN)
        if layout.has_pairs and not layout.hidden and n_spins <= most_spins:
            covariance = samples.products(self._means) + (floor + 1e-5) * np.eye(n_spins)
            residuals = 1 / np.linalg.inv(covariance).diagonal()
            scales = residuals[:, None] ** -0.5
            values, vectors = np.linalg.eigh(scales * covariance * scales.T)
            self._vectors = (scales * vectors).astype(np.float32)
            self._inverse_values = 1 / np.add.outer(values, values).astype(np.float32)
            diagonal = self._diagonal(residuals, variances)
            self._solved_curvature = diagonal + 2 * l2
            self._damping = np.sqrt(layout.split(diagonal / self._solved_curvature).couplings)

    def _diagonal(self, residuals: Array, variances: Array) -> Array:
        diagonal = np.ones(self._layout.size)
        parts = self._layout.split(diagonal)
        if self._layout.has_fields:
            parts.fields[:] = residuals
        if self._layout.has_pairs:
            products = np.outer(residuals, variances)
            parts.couplings[:] = pair_vector(products + products.T)
        for term, sites in enumerate(map(list, self._layout.terms)):
            # Seen from one site, the term's variance beyond what is linear in the others.
            squares = np.clip(1 - variances[sites], 1e-9, 1 - 1e-4)
            odds = 1 / squares - 1
            beyond = 1 - squares.prod() / squares * (1 + odds.sum() - odds)
            parts.terms[term] = residuals[sites] @ beyond
        return diagonal

    def _shares_of_terms(self) -> Array:
        """Each term's centred fields and pairs, as a sparse (T, parameters) matrix."""
        layout, means = self._layout, self._means
        shares = dok_array((len(layout.terms), layout.size))
        for term, sites in enumerate(layout.terms if layout.has_fields else ()):
            for site in sites:
                shares[term, site] = means[[i for i in sites if i != site]].prod()
            for pair in itertools.combinations(sites, 2):
                column = layout.n_spins + pair_index(*pair, layout.n_spins)
                shares[term, column] = means[[i for i in sites if i not in pair]].prod()
        return shares.tocsr()

    def _centred(self, gradient: Array) -> Array:
        centred = gradient.copy()
        parts = self._layout.split(centred)
        if self._layout.has_fields:
            shift = np.outer(parts.fields, self._means)
            parts.couplings[:] -= pair_vector(shift + shift.T)
        if self._term_shares is not None:
            parts.terms[:] -= self._term_shares @ centred
        return centred

    def largest_slope(self, gradient: Array, free: Array | bool = True) -> float:
        """The largest derivative, with each parameter scaled to about unit curvature."""
        return float(np.abs(free * self._centred(gradient) / np.sqrt(self._curvature)).max())

    def __call__(self, gradient: Array, free: Array | bool = True) -> Array:
        """The Newton step against ``gradient``, in which only ``free`` parameters move."""
        centred, n_spins = free * self._centred(gradient), len(self._means)
        step = centred / (self._curvature if self._vectors is None else self._solved_curvature)
        parts = self._layout.split(step)
        if (vectors := self._vectors) is not None:
            slopes = pair_matrix(self._damping * self._layout.split(centred).couplings, n_spins)
            solved = (vectors.T @ slopes.astype(np.float32) @ vectors) * self._inverse_values
            parts.couplings[:] = self._damping * pair_vector(vectors @ solved @ vectors.T)
        step *= free
        if self._term_shares is not None:
            step -= parts.terms @ self._term_shares
        if self._layout.has_fields:
            parts.fields[:] -= pair_matrix(parts.couplings, n_spins) @ self._means
        return step
