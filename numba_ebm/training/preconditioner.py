"""An approximate inverse Hessian of the pairwise loss, from the data's first two moments.

In terms of centred spins s - m, the fields decouple from the couplings, and the Hessian maps a
change X of the couplings to about D X C + C X D. Here C is the spins' covariance, and the
diagonal D holds what is left of each variance once the other spins are known. The map is
diagonal in the eigenvectors that C and D share.
"""

import numpy as np

from numba_ebm.kernels.arrays import Array
from numba_ebm.training.model import pair_matrix, pair_vector
from numba_ebm.training.objective import Objective

# Beyond these, the eigenvectors cost more than they save, and correlations are ignored.
_MOST_SPINS = 2048
_LEAST_SAMPLES_PER_SPIN = 4


class Preconditioner:
    def __init__(self, objective: Objective) -> None:
        self._layout = layout = objective.layout
        samples, n_spins = objective.samples, layout.n_spins
        self._means = samples.mean_spins() if layout.has_fields else np.zeros(n_spins)
        floor = 4 / objective.n_samples
        variances = np.maximum(1 - self._means**2, 0) + floor
        self._curvature = self._diagonal(variances, variances) + 2 * objective.l2
        self._vectors = None
        most_spins = min(_MOST_SPINS, objective.n_samples // _LEAST_SAMPLES_PER_SPIN)
        if layout.has_pairs and not layout.hidden and n_spins <= most_spins:
            covariance = samples.products(self._means) + (floor + 1e-5) * np.eye(n_spins)
            residuals = 1 / np.linalg.inv(covariance).diagonal()
            scales = residuals[:, None] ** -0.5
            values, vectors = np.linalg.eigh(scales * covariance * scales.T)
            self._vectors = (scales * vectors).astype(np.float32)
            self._inverse_values = 1 / np.add.outer(values, values).astype(np.float32)
            diagonal = self._diagonal(residuals, variances)
            self._solved_curvature = diagonal + 2 * objective.l2
            self._damping = np.sqrt(layout.split(diagonal / self._solved_curvature).couplings)

    def _diagonal(self, residuals: Array, variances: Array) -> Array:
        diagonal = np.ones(self._layout.size)
        parts = self._layout.split(diagonal)
        if self._layout.has_fields:
            parts.fields[:] = residuals
        if self._layout.has_pairs:
            products = np.outer(residuals, variances)
            parts.couplings[:] = pair_vector(products + products.T)
        return diagonal

    def _centred(self, gradient: Array) -> Array:
        centred = gradient.copy()
        if self._layout.has_fields:
            parts = self._layout.split(centred)
            shift = np.outer(parts.fields, self._means)
            parts.couplings[:] -= pair_vector(shift + shift.T)
        return centred

    def largest_slope(self, gradient: Array) -> float:
        """The largest derivative, with each parameter scaled to about unit curvature."""
        return float(np.abs(self._centred(gradient) / np.sqrt(self._curvature)).max())

    def __call__(self, gradient: Array) -> Array:
        centred, n_spins = self._centred(gradient), len(self._means)
        step = centred / (self._curvature if self._vectors is None else self._solved_curvature)
        parts = self._layout.split(step)
        if (vectors := self._vectors) is not None:
            slopes = pair_matrix(self._damping * self._layout.split(centred).couplings, n_spins)
            solved = (vectors.T @ slopes.astype(np.float32) @ vectors) * self._inverse_values
            parts.couplings[:] = self._damping * pair_vector(vectors @ solved @ vectors.T)
        if self._layout.has_fields:
            parts.fields[:] -= pair_matrix(parts.couplings, n_spins) @ self._means
        return step
