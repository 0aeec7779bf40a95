"""Plots, as functions that take and return matplotlib axes."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from numba_ebm.synthetic import reconstruction_error

# From the colour-blind-safe palette of Okabe and Ito.
MODEL_COLOURS = {"pairwise": "#E69F00", "hybrid": "#0072B2", "mlp": "#CC79A7", "refined": "#009E73"}


def inferred_against_true(
    inferred: ArrayLike, true: ArrayLike, ax: Axes | None = None, colour: str | None = None
) -> Axes:
    """Scatter inferred couplings against true ones, with the reconstruction error.

    Parameters
    ----------
    inferred, true : array_like, shape (N, N)
    ax : matplotlib.axes.Axes, optional
    colour : str, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    error = reconstruction_error(inferred, true)
    ax = ax or plt.subplots()[1]
    pairs = np.triu_indices(len(np.asarray(true)), 1)
    ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
    ax.scatter(np.asarray(true)[pairs], np.asarray(inferred)[pairs], 6, colour, alpha=0.5, lw=0)
    ax.text(0.05, 0.95, f"error {error:.3f}", transform=ax.transAxes, verticalalignment="top")
    ax.set(xlabel="true coupling", ylabel="inferred coupling")
    return ax
