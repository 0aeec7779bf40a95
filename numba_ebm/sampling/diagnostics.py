"""Split R-hat and effective sample size, as in Gelman et al., Bayesian Data Analysis (2013)."""

import math
from collections.abc import Iterable

import numpy as np

from numba_ebm.kernels.arrays import Array

_MOST_DRAWS = 1024  # of each half chain, for the autocorrelation; plenty after thinning


def mixing(trace: Array) -> tuple[float, float]:
    """R-hat and the autocorrelation time, in draws, of a (draws, chains) trace."""
    length = len(trace) // 2
    halves = np.concatenate([trace[:length].T, trace[length : 2 * length].T]).astype(float)
    if halves.min() == halves.max():
        return 1.0, 1.0
    means = halves.mean(axis=1)
    within = halves.var(axis=1, ddof=1).mean()
    pooled = within * (length - 1) / length + means.var(ddof=1)

    centred = halves[:, :_MOST_DRAWS] - means[:, None]
    lags = centred.shape[1]
    spectrum = np.fft.rfft(centred.astype(np.float32), 2 * lags)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=0)
    covariance = np.fft.irfft(power)[: lags - lags % 2] / lags
    correlation = 1 - (covariance[0] - covariance) / pooled
    # Geyer's rule: sums of neighbouring lags are positive and fall, until noise takes over.
    paired = np.minimum.accumulate(correlation[::2] + correlation[1::2])
    time = max(1.0, (2 * paired[paired > 0].sum() - 1) * (length / lags if paired[-1] > 0 else 1))
    return math.sqrt(pooled / within) if within > 0 else math.inf, float(time)


def worst_mixing(traces: Iterable[Array]) -> tuple[float, float]:
    r_hats, times = zip(*map(mixing, traces), strict=True)
    return max(r_hats), max(times)
