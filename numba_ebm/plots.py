"""Plots, as functions that take and return matplotlib axes."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from numba_ebm.checks import one_of
from numba_ebm.inference import CategoricalResult, FitCheck, FitResult
from numba_ebm.synthetic import reconstruction_error

# From the colour-blind-safe palette of Okabe and Ito.
MODEL_COLOURS = {"pairwise": "#E69F00", "hybrid": "#0072B2", "mlp": "#CC79A7", "refined": "#009E73"}
_POSITIVE, _NEGATIVE = "#D55E00", "#0072B2"

_MOST_LABELS = 60
_LONGEST_LABEL = 28


def _label(name: str) -> str:
    """A user's name, short and printable. Drawn with ``parse_math=False``, it stays text."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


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


def coupling_map(result: FitResult, ax: Axes | None = None) -> Axes:
    """The couplings as a heat map, with names on both axes for up to 60 variables.

    Parameters
    ----------
    result : FitResult
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, n_spins = ax or plt.subplots()[1], len(result.names)
    limit = np.abs(result.couplings).max() or 1.0
    image = ax.imshow(result.couplings, "RdBu_r", vmin=-limit, vmax=limit)
    ax.figure.colorbar(image, ax=ax, label="coupling", shrink=0.8)
    if n_spins > _MOST_LABELS:
        ax.set(xlabel="variable", ylabel="variable")
        return ax
    labels, size = [*map(_label, result.names)], min(9, 300 / n_spins)
    ax.set_xticks(range(n_spins), labels, rotation=90, fontsize=size, parse_math=False)
    ax.set_yticks(range(n_spins), labels, fontsize=size, parse_math=False)
    return ax


def network(result: FitResult, ax: Axes | None = None, n_edges: int = 40) -> Axes:
    """The strongest couplings as a graph on a circle, with strongly tied variables side by side.

    Parameters
    ----------
    result : FitResult
    ax : matplotlib.axes.Axes, optional
    n_edges : int
        Variables that none of these edges reaches are left out.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, sizes = ax or plt.subplots()[1], np.triu(np.abs(result.couplings))
    ranked = np.argsort(-sizes, axis=None)[: min(n_edges, int(np.count_nonzero(sizes)))]
    edges = np.transpose(np.unravel_index(ranked, sizes.shape))
    left, order = set(edges.ravel().tolist()), list[int]()
    while left:
        order.append(
            max(
                sorted(left),
                key=lambda site: abs(result.couplings[order[-1] if order else 0, site]),
            )
        )
        left.remove(order[-1])
    places = np.zeros((len(sizes), 2))
    for site, angle in zip(
        order, np.linspace(0, 2 * np.pi, len(order), endpoint=False), strict=True
    ):
        places[site] = np.cos(angle), np.sin(angle)
        is_left = places[site, 0] < 0
        ax.text(
            1.07 * places[site, 0],
            1.07 * places[site, 1],
            _label(result.names[site]),
            fontsize=8,
            parse_math=False,
            rotation=np.degrees(angle) + 180 * is_left,
            rotation_mode="anchor",
            ha="right" if is_left else "left",
            va="center",
        )
    values = result.couplings[*edges.T]
    colours, widths = (
        np.where(values > 0, _POSITIVE, _NEGATIVE),
        0.3 + 4 * np.abs(values) / (sizes.max() or 1),
    )
    ax.add_collection(
        LineCollection(list(places[edges]), colors=colours, linewidths=widths, alpha=0.75)
    )
    ax.scatter(places[order, 0], places[order, 1], s=25, color="0.25", zorder=3)
    signs = [Line2D([], [], color=colour) for colour in (_POSITIVE, _NEGATIVE)]
    ax.legend(signs, ["positive", "negative"], loc="lower right", frameon=False, fontsize=8)
    reach = 1.3 + 0.04 * max((len(_label(result.names[site])) for site in order), default=0)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()
    return ax


def training_curves(result: FitResult | CategoricalResult, ax: Axes | None = None) -> Axes:
    """The training loss by epoch, with one line for each stage of the fit.

    Parameters
    ----------
    result : FitResult or CategoricalResult
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = ax or plt.subplots()[1]
    for stage, records in itertools.groupby(result.history, lambda record: record["stage"]):
        curve = np.array(list(records))
        ax.plot(curve["epoch"], curve["loss"], ".-", markersize=3, label=stage)
    if 0 < len(ax.lines) <= 10:
        ax.legend(fontsize=8, frameon=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="epoch", ylabel="training loss, nats per sample")
    return ax


def fit_check(check: FitCheck, statistic: str = "correlations", ax: Axes | None = None) -> Axes:
    """One statistic of the model's samples against that of the data.

    Parameters
    ----------
    check : FitCheck
    statistic : {"means", "correlations", "triplets", "activity"}
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    data, model = getattr(
        check, one_of("statistic", statistic, ("means", "correlations", "triplets", "activity"))
    )
    ax = ax or plt.subplots()[1]
    if statistic == "activity":
        ax.plot(np.where(data > 0, data, np.nan), "o", color="0.25", markersize=4, label="data")
        ax.plot(np.where(model > 0, model, np.nan), color=_NEGATIVE, label="model")
        ax.set(xlabel="spins up", ylabel="share of samples", yscale="log")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.legend(frameon=False)
    else:
        ax.scatter(
            data, model, 14 if len(data) < 200 else 5, _NEGATIVE, alpha=0.6, lw=0, rasterized=True
        )
        ax.axline((np.nan_to_num(data[:1]).sum(),) * 2, slope=1, color="0.6", linewidth=0.8)
        ax.set(xlabel="data", ylabel="model")
        ax.locator_params(nbins=5)
    ax.set_title(statistic)
    return ax


def contact_map(result: CategoricalResult, ax: Axes | None = None, separation: int = 6) -> Axes:
    """All contact scores above the diagonal, and the L best pairs as dots below it.

    Parameters
    ----------
    result : CategoricalResult
    ax : matplotlib.axes.Axes, optional
    separation : int
        Sites closer than this along an alignment get no dot.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, scores = ax or plt.subplots()[1], result.contact_scores
    n_sites, is_table = len(scores), result.residues is None
    low, high = np.triu_indices(n_sites, 1 if is_table else separation)
    best = np.argsort(-scores[low, high])[:n_sites]
    shown = np.where(np.tri(n_sites, dtype=bool), np.nan, scores)
    image = ax.imshow(shown, "Blues", vmin=0, vmax=scores[low, high].max(initial=1e-9))
    ax.figure.colorbar(image, ax=ax, label="score", shrink=0.8)
    ax.scatter(low[best], high[best], min(1200 / n_sites, 60), "0.15", lw=0)
    ticks = range(0, n_sites, -(-n_sites // (30 if is_table else 12)))
    labels = [_label(result.names[site]) for site in ticks]
    ax.set_xticks(ticks, labels, rotation=90, parse_math=False)
    ax.set_yticks(ticks, labels, parse_math=False)
    ax.set(
        xlabel="variable" if is_table else "residue", ylabel="variable" if is_table else "residue"
    )
    return ax
