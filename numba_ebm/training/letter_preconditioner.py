"""An approximate inverse Hessian of the Potts loss.

In terms of indicators less their frequencies, fields and couplings nearly decouple, and each
parameter's curvature is a product of variances. Those span orders of magnitude in an alignment.
"""

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.letters import centre_blocks, subtract_mean_fields

_UNEXPLAINED = 0.6  # the typical share of a site's variance that the other sites leave


class LetterPreconditioner:
    def __init__(self, samples: Samples, layout: Layout, l2: Array) -> None:
        self._layout, frequencies, ridge = layout, samples.frequencies, layout.split(2 * l2)
        self._centre = frequencies * layout.has_fields
        variances = (frequencies * (1 - frequencies) + 2 / samples.size).astype(np.float32)
        low, high = np.triu_indices(layout.n_spins if layout.has_pairs else 0, 1)
        products = 2 * _UNEXPLAINED * variances[low, :, None] * variances[high, None, :]
        curvature = layout.vector(
            fields=_UNEXPLAINED * variances.ravel(),
            couplings=products.ravel() + ridge.couplings,
            weights=1,
            biases=1,
            readout=1,
        )
        self._inverse, self._inverse_root = 1 / curvature, curvature**-0.5

    def _blocks(self, vector: Array) -> Array:
        return self._layout.split(vector).couplings.reshape(-1, *[self._layout.letters] * 2)

    def _centred(self, gradient: Array, scales: Array) -> Array:
        centred = gradient * scales
        if self._layout.has_fields:
            fields = self._layout.split(gradient).fields.reshape(self._centre.shape)
            centre_blocks(fields, self._centre, *map(self._blocks, (scales, gradient, centred)))
        return centred

    def largest_slope(self, gradient: Array, free: Array | bool = True) -> float:
        slopes = self._centred(gradient, self._inverse_root)
        return float(max(slopes.max(), -slopes.min()))

    def __call__(self, gradient: Array, free: Array | bool = True) -> Array:
        step = self._centred(gradient, self._inverse)
        if self._layout.has_fields:
            fields = self._layout.split(step).fields.reshape(self._centre.shape)
            subtract_mean_fields(self._blocks(step), self._centre, fields)
        return step
