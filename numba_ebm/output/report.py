"""One self-contained HTML page on a fit. All text is escaped, and each figure is an image."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from html import escape

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numba_ebm import plots
from numba_ebm.inference import CategoricalResult, FitCheck, FitResult, Intervals
from numba_ebm.output import tables

_SHOWN_ROWS = 20
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 62rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
img { max-width: 100% }
.warning { background: #fff4dc; border-left: 4px solid #e69f00; padding: .4rem .8rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: right; border-bottom: 1px solid #eee;
         white-space: nowrap }
"""


def _paragraph(text: object, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(str(text))}</p>'


def _table(table: pd.DataFrame) -> str:
    shown = table.head(_SHOWN_ROWS).rename(columns=lambda name: name.replace("_", " "))
    html = shown.to_html(index=False, border=0, float_format="{:.3f}".format)
    return f'<div class="scroll">{html}</div>'


def _figure(description: str, size: tuple[float, float], *draws: Callable[..., Axes]) -> str:
    figure, stream = Figure(size, layout="constrained"), io.BytesIO()
    for draw, ax in zip(draws, figure.subplots(1, len(draws), squeeze=False)[0], strict=True):
        draw(ax=ax)
    # The browser sets the text, so it does not matter which scripts matplotlib's font covers.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(stream, format="svg", dpi=150, metadata={"Date": None})
    encoded = base64.b64encode(stream.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{encoded}">'


def _verdict(result: FitResult | CategoricalResult) -> str:
    if result.validation is None:
        return "No network was trained, so there is no verdict on its use."
    meaning = (
        "So the data holds more than pairs."
        if result.validation.network_helps
        else "Pairs may suffice, or the samples may be too few to show more."
    )
    return f"{result.validation} {meaning}"


def _binary_sections(result: FitResult, intervals: Intervals | None, check: FitCheck) -> list[str]:
    bars = ""
    if intervals is not None or result.standard_errors is not None:
        source = "bootstrap" if intervals else "sandwich estimator"
        bars = f" Lower and upper bound a 95% interval, from the {source}."
    sections = [
        "<h2>Couplings</h2>",
        _paragraph("For spins ±1. A positive coupling makes two variables agree, given the rest."),
        _figure("The couplings as a heat map", (8, 6.8), partial(plots.coupling_map, result)),
        "<h2>Network</h2>",
        _figure("The strongest couplings as a graph", (7, 7), partial(plots.network, result)),
        _paragraph(f"The strongest edges; edges.csv has all.{bars}"),
        _table(tables.edges(result, intervals)),
    ]
    if result.model == "refined":
        terms = tables.interactions(result)
        sections += [
            "<h2>Higher-order terms</h2>",
            _paragraph(f"Terms that pass the test: {len(terms)}."),
        ]
        sections += [_table(terms)] * bool(len(terms))
    draws = [
        partial(plots.fit_check, check, name)
        for name in ("means", "correlations", "triplets", "activity")
    ]
    return [
        *sections,
        "<h2>Fit check</h2>",
        _paragraph("Samples from the model against the data. A good fit lies on the lines."),
        _figure("Means and correlations", (8, 3.6), *draws[:2]),
        _figure("Triplet moments and summed activity", (8, 3.6), *draws[2:]),
    ]


def _categorical_sections(result: CategoricalResult) -> list[str]:
    ranked, note = tables.contacts(result), "The best pairs"
    if result.residues is not None:
        ranked, note = (
            ranked[ranked["residue_j"] - ranked["residue_i"] >= 6],
            f"{note} that are 6 or more residues apart",
        )
    return [
        "<h2>Contact map</h2>",
        _paragraph("A score is a pair's norm, less the average product. Dots mark the best pairs."),
        _figure("The contact map", (8, 6.8), partial(plots.contact_map, result)),
        _paragraph(f"{note}; contacts.csv has all."),
        _table(ranked),
    ]


def report(
    title: str,
    reading: str,
    cautions: Iterable[str],
    result: FitResult | CategoricalResult,
    intervals: Intervals | None,
    check: FitCheck | None,
) -> str:
    state = "converged" if result.converged else "has not converged"
    parts = [
        f"<h1>{escape(title)}</h1>",
        _paragraph(reading),
        _paragraph(f"The model is {result.model}, and its fit {state}. {_verdict(result)}"),
        *(_paragraph(f"{caution[0].upper()}{caution[1:]}.", "warning") for caution in cautions),
    ]
    if isinstance(result, CategoricalResult):
        parts += _categorical_sections(result)
    elif check is not None:
        parts += _binary_sections(result, intervals, check)
    parts += [
        "<h2>Training</h2>",
        _figure("The loss by epoch", (8, 3.6), partial(plots.training_curves, result)),
    ]
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    return "\n".join(
        [
            f'<!doctype html><html lang="en"><head>{head}<title>{escape(title)}</title>',
            f"<style>{_STYLE}</style></head><body>",
            *parts,
            "</body></html>\n",
        ]
    )
