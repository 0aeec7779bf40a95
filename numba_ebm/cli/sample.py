"""Draw samples from a saved model, as CSV or .npy."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import numba_ebm as ebm
from numba_ebm.files import atomic_write
from numba_ebm.output import folder
from numba_ebm.output.tables import csv_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file, or the folder of a fit")
    add("-n", "--samples", type=int, default=1000, metavar="M", help="how many (1000)")
    add("-o", "--out", type=Path, metavar="FILE", help="CSV, or .npy (standard output)")
    add("--force", action="store_true", help="replace that file if it exists")
    add("--method", choices=("auto", "enumerate", "metropolis", "tempering"), default="auto")
    add("--seed", type=int, default=0, help="(0)")


def _csv(result: ebm.FitResult | ebm.CategoricalResult, samples: np.ndarray) -> str:
    if isinstance(result, ebm.CategoricalResult):
        samples = np.array(result.alphabet, object)[samples]
    return csv_text(pd.DataFrame(samples, columns=result.names))


def run(options: argparse.Namespace) -> None:
    result = ebm.load(options.model / folder.MODEL if options.model.is_dir() else options.model)

    def draw() -> np.ndarray:
        return ebm.sample(result.energy, options.samples, method=options.method, seed=options.seed)

    if options.out is None:
        sys.stdout.write(_csv(result, draw()))
        return
    if options.out.exists() and not options.force:
        raise FileExistsError(f"{options.out} exists; choose another file, or pass --force")
    with atomic_write(options.out) as stream:  # opened first, so that a bad path fails at once
        if options.out.suffix == ".npy":
            np.save(stream, draw())
        else:
            stream.write(_csv(result, draw()).encode())
