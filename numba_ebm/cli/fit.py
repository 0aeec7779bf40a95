"""Fit a table or an alignment, and write its couplings, the model and a report."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numba_ebm as ebm
from numba_ebm.checks import whole_number
from numba_ebm.data import alignment, as_samples
from numba_ebm.inference.limits import check_refinable, check_units
from numba_ebm.output import folder, tables
from numba_ebm.output.report import report

_TABLE_OPTIONS = (
    "columns",
    "exclude",
    "weight_column",
    "transpose",
    "header",
    "variable",
    "encoding",
)
_ALIGNMENT_OPTIONS = ("focus", "alphabet", "gaps", "identity")
_FIT_OPTIONS = ("hidden", "l1", "l2", "block", "device")
_INTERRUPTED = "interrupted.npz"


def strength(text: str) -> float | str:
    return text if text in ("ebic", "cv") else float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    either = argparse.BooleanOptionalAction
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="delimited text, .npy, .npz, .mat, or an alignment")
    add("-o", "--out", type=Path, metavar="DIR", required=True, help="folder for the results")
    add("--force", action="store_true", help="replace earlier results in it")

    add = parser.add_argument_group("reading a table").add_argument
    add("--columns", nargs="+", action="extend", metavar="NAME", help="keep only these")
    add("--exclude", nargs="+", action="extend", metavar="NAME", help="leave these out")
    add("--weight-column", metavar="NAME", help="holds counts or weights")
    add("--transpose", action=either, help="whether the variables are in rows")
    add("--header", action=either, help="whether there is one, if the cells do not tell")
    add("--variable", metavar="NAME", help="which matrix of a .npz or .mat file")
    add("--encoding", help="of text (UTF-8)")
    add("--categorical", action="store_true", help="the cells are levels, not binary")

    add = parser.add_argument_group("reading an alignment").add_argument
    add("--focus", metavar="NAME", help="keep this sequence's columns, and number them by it")
    add("--alphabet", help="protein, rna, dna or the letters (told from the sequences)")
    add("--gaps", choices=("ignore", "state"), help="missing, or one more letter (ignore)")
    add("--identity", type=float, help="for reweighting (0.8)")

    add = parser.add_argument_group("fitting").add_argument
    add("--model", choices=("hybrid", "pairwise", "mlp"), help="(hybrid; pairwise for alignments)")
    add("--hidden", type=int, metavar="H", help="the network's width (128)")
    add("--l1", type=strength, help="a sparse pairwise fit: ebic, cv or a number")
    add("--l2", type=float, help="penalty on squared couplings, beside the mean loss")
    add("--refine", action="store_true", help="then refit all pairs with named higher-order terms")
    add("--standard-errors", action="store_true", help="a pairwise fit with error bars")
    add("--bootstrap", type=int, metavar="N", help="intervals from this many resamples")
    add("--jobs", type=int, default=-1, metavar="N", help="for the bootstrap (one a core)")
    add("--block", type=int, default=1, metavar="ROWS", help="keep runs of a time series together")
    add("--seed", type=int, default=0, help="(0)")
    add("--device", choices=("cpu", "cuda"), help="(cpu)")


def _given(options: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _read(options: argparse.Namespace) -> ebm.Table | ebm.Categorical:
    is_alignment = alignment.is_alignment(options.data)
    if misplaced := _given(options, _TABLE_OPTIONS if is_alignment else _ALIGNMENT_OPTIONS):
        flag, kind = (
            next(iter(misplaced)).replace("_", "-"),
            "an alignment" if is_alignment else "a table",
        )
        raise ValueError(f"--{flag} does not apply to {options.data}, which is {kind}")
    if is_alignment:
        return ebm.read_alignment(options.data, **_given(options, _ALIGNMENT_OPTIONS))
    read = ebm.read_categorical if options.categorical else ebm.read_table
    return read(options.data, **_given(options, _TABLE_OPTIONS))


def _check(data: ebm.Table | ebm.Categorical, options: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail only after the fit."""
    if isinstance(data, ebm.Categorical) and (options.refine or options.bootstrap):
        raise ValueError("--refine and --bootstrap need binary data")
    if options.refine or options.bootstrap:
        check_units(
            as_samples(data, block=options.block), "--refine" if options.refine else "--bootstrap"
        )
    if options.refine:
        check_refinable(len(data.names))
    if options.bootstrap is not None:
        whole_number("--bootstrap", options.bootstrap, 2)
    if options.jobs == 0:
        raise ValueError("--jobs must not be 0")


def _analyse(data: Any, options: argparse.Namespace) -> tuple[Any, Any, Any]:
    """The result, and its intervals and fit check where there are any."""
    settings = _given(options, _FIT_OPTIONS) | {"seed": options.seed}
    default = "pairwise" if options.l1 or options.standard_errors else None
    model = options.model or default
    result = ebm.fit(data, model, standard_errors=options.standard_errors, **settings)
    if options.refine:
        result = ebm.refine(result, data, block=options.block, seed=options.seed)
    print(result, flush=True)
    result.save(options.out / folder.MODEL)
    folder.remove_others(options.out, [folder.MODEL])
    if isinstance(result, ebm.CategoricalResult):
        folder.write_files(options.out, tables.categorical_files(result))
        return result, None, None
    intervals = None
    folder.write_files(options.out, tables.binary_files(result, None))
    if options.bootstrap:
        settings |= {"l1": result.l1, "n_resamples": options.bootstrap, "jobs": options.jobs}
        intervals = ebm.bootstrap(data, result.model, **settings)
        folder.write_files(options.out, tables.binary_files(result, intervals))
    print("Sampling the model, to check the fit.", flush=True)
    return result, intervals, ebm.check_fit(result, data, seed=options.seed)


def run(options: argparse.Namespace) -> None:
    data = _read(options)
    _check(data, options)
    folder.prepare(options.out, options.data, options.force)
    print(data, flush=True)

    cautions, show = list[str](), warnings.showwarning

    def show_and_keep(message: Warning | str, *details: Any, **more: Any) -> None:
        cautions.append(str(message))
        show(message, *details, **more)

    warnings.showwarning = show_and_keep
    try:
        outcome = _analyse(data, options)
    except ebm.FitInterrupted as interrupt:
        interrupt.result.save(options.out / _INTERRUPTED)
        interrupt.add_note(f"the model so far is {options.out / _INTERRUPTED}")
        raise
    page = report(options.data.name, str(data), cautions, *outcome)
    folder.write_files(options.out, {folder.REPORT: page})
    print(f"Saved the results in {options.out}; start with {folder.REPORT}.")
