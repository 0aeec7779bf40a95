"""A result's numbers as tables, and as the text of files."""

import re

import numpy as np
import pandas as pd

from numba_ebm.inference import CategoricalResult, FitResult, Intervals
from numba_ebm.kernels.arrays import Array

_Z_95 = 1.959964
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"-[\d.]*")  # a gap, or a negative level


def as_text(name: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{name}" if _FORMULA.match(name) and not _HARMLESS.fullmatch(name) else name


def csv_text(table: pd.DataFrame, index: bool = False) -> str:
    safe = table.rename(columns=as_text, index=as_text if index else None)
    for place in np.flatnonzero([not pd.api.types.is_numeric_dtype(kind) for kind in safe.dtypes]):
        column = safe.iloc[:, place]
        safe.isetitem(place, column.map({cell: as_text(cell) for cell in column.unique()}))
    return str(safe.to_csv(index=index, float_format="%.7g", lineterminator="\n"))


def _matrix(values: Array, rows: tuple[str, ...], columns: tuple[str, ...]) -> str:
    return csv_text(pd.DataFrame(values, rows, columns), index=True)


def edges(result: FitResult, intervals: Intervals | None) -> pd.DataFrame:
    """The pairs whose coupling is not zero, strongest first."""
    pairs, names = np.nonzero(np.triu(result.couplings)), np.array(result.names, object)
    values = result.couplings[pairs]
    columns = {"first": names[pairs[0]], "second": names[pairs[1]], "coupling": values}
    if intervals is not None:
        columns["standard_error"] = intervals.standard_errors[pairs]
        columns |= {"lower": intervals.lower[pairs], "upper": intervals.upper[pairs]}
    elif result.standard_errors is not None:
        columns["standard_error"] = errors = result.standard_errors[pairs]
        columns |= {"lower": values - _Z_95 * errors, "upper": values + _Z_95 * errors}
    if result.model != "pairwise":
        columns["coupling_around_data"] = result.couplings_around_data[pairs]
    return pd.DataFrame(columns).sort_values("coupling", key=abs, ascending=False, kind="stable")


def interactions(result: FitResult) -> pd.DataFrame:
    rows = [
        (
            " × ".join(result.names[site] for site in sites),
            len(sites),
            value,
            result.interaction_errors[sites],
        )
        for sites, value in sorted(result.interactions.items(), key=lambda term: -abs(term[1]))
    ]
    return pd.DataFrame(rows, columns=["variables", "order", "coefficient", "standard_error"])


def contacts(result: CategoricalResult) -> pd.DataFrame:
    """All pairs, best first."""
    low, high = np.triu_indices(len(result.names), 1)
    names = np.array(result.names, object)
    columns = {
        "first": names[low],
        "second": names[high],
        "score": result.contact_scores[low, high],
    }
    if result.columns is not None and result.residues is not None:
        columns |= {"column_i": result.columns[low], "column_j": result.columns[high]}
        columns |= {"residue_i": result.residues[low], "residue_j": result.residues[high]}
    return pd.DataFrame(columns).sort_values("score", ascending=False, kind="stable")


def binary_files(result: FitResult, intervals: Intervals | None) -> dict[str, str]:
    names, fields = result.names, np.transpose([result.fields, result.fields_01, result.mean_spins])
    files = {
        "couplings.csv": _matrix(result.couplings, names, names),
        "couplings_01.csv": _matrix(result.couplings_01, names, names),
        "fields.csv": _matrix(fields, names, ("field", "field_01", "mean_spin")),
        "edges.csv": csv_text(edges(result, intervals)),
    }
    if result.model != "pairwise":
        files["couplings_around_data.csv"] = _matrix(result.couplings_around_data, names, names)
    if result.model == "refined":
        files["interactions.csv"] = csv_text(interactions(result))
    return files


def categorical_files(result: CategoricalResult) -> dict[str, str]:
    names, scores = result.names, result.contact_scores
    files = {
        "couplings.csv": _matrix(scores, names, names),
        "contacts.csv": csv_text(contacts(result)),
        "fields.csv": _matrix(result.fields, names, result.alphabet),
    }
    if result.columns is not None:
        # plmc counts the file's columns, starting at the focus sequence's first residue number.
        indices, letters = (
            result.columns + (result.focus_start or 1) - 1,
            result.focus or "-" * len(names),
        )
        pairs = zip(*np.triu_indices(len(names), 1), strict=True)
        files["plmc.couplings"] = "".join(
            f"{indices[i]} {letters[i]} {indices[j]} {letters[j]} 0 {scores[i, j]:f}\n"
            for i, j in pairs
        )
        files["ccmpred.mat"] = "".join(
            "\t".join(f"{score:.8e}" for score in row) + "\n" for row in scores
        )
    if result.focus is not None:
        files["mutation_effects.csv"] = _matrix(result.mutation_effects(), names, result.alphabet)
    return files
