"""One colour and line for each model, in every figure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numba_ebm.plots import MODEL_COLOURS

_PAIRWISE, _HYBRID = MODEL_COLOURS["pairwise"], MODEL_COLOURS["hybrid"]
_LINES = {
    "pairwise": ("pairwise", _PAIRWISE, "-", "o"),
    "pairwise_l2": ("pairwise with L2", "#D55E00", ":", "v"),
    "mlp": ("MLP only", MODEL_COLOURS["mlp"], "-.", "D"),
    "explicit": ("hybrid, explicit", "#56B4E9", "--", "x"),
    "reconstructed": ("hybrid, reconstructed", _HYBRID, "-", "s"),
    "absorber": ("hybrid with absorber, explicit", "#000000", ":", "+"),
}
ERROR_LABEL = "reconstruction error"


def line(name: str) -> dict[str, str]:
    return dict(zip(("label", "color", "linestyle"), _LINES[name], strict=False))


def plot_spread(ax: Axes, name: str, x: Sequence[float], errors: list[list[float]]) -> None:
    """The mean and standard deviation at each x. A point without finished runs is left out."""
    means = [np.mean(values) if values else np.nan for values in errors]
    spreads = [np.std(values, ddof=1) if len(values) > 1 else np.nan for values in errors]
    ax.errorbar(x, means, spreads, marker=_LINES[name][3], markersize=4, capsize=2, **line(name))


def add_legend(figure: Figure, ax: Axes) -> None:
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
