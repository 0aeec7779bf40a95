"""Generate the paper's problem, fit it, and plot inferred against true couplings."""

import argparse
import time
from pathlib import Path

from matplotlib.figure import Figure

import numba_ebm as ebm
from numba_ebm import plots
from numba_ebm.files import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--out", type=Path, default="demo.png", help="PNG file (demo.png)")
    parser.add_argument("--spins", type=int, default=64, help="number of spins (64)")
    parser.add_argument("--samples", type=int, default=50_000, help="number of samples (50000)")
    parser.add_argument("--seed", type=int, default=0, help="random seed (0)")


def _compare(n_spins: int, n_samples: int, seed: int) -> Figure:
    truth = ebm.random_generator(n_spins, gamma=1.0, seed=seed)
    print(f"Sampling {n_samples:,} states of {n_spins} spins, with pairs and triplets.")
    print("The first run also compiles the kernels.", flush=True)
    spins, true_couplings = ebm.sample(truth, n_samples, seed=seed), ebm.fourier.couplings(truth)

    models, results = ("pairwise", "hybrid", "refined"), list[ebm.FitResult]()
    figure = Figure(figsize=(4 * len(models), 4), layout="constrained")
    for model, ax in zip(models, figure.subplots(1, len(models), sharey=True), strict=True):
        started = time.perf_counter()
        is_fit = model != "refined"
        result = (
            ebm.fit(spins, model, seed=seed)
            if is_fit
            else ebm.refine(results[-1], spins, seed=seed)
        )
        results.append(result)
        error = ebm.reconstruction_error(result.couplings, true_couplings)
        print(f"{model:>8}: error {error:.3f} in {time.perf_counter() - started:.1f} s", flush=True)
        plots.inferred_against_true(
            result.couplings, true_couplings, ax, plots.MODEL_COLOURS[model]
        )
        ax.set_title(model)
    named, true = result.interactions.keys(), truth.interactions.terms.keys()
    print(
        f"It names {len(named & true)} of the {len(true)} triplets, "
        f"and {len(named - true)} false terms."
    )
    return figure


def run(options: argparse.Namespace) -> None:
    with atomic_write(options.out) as stream:  # opened first, so that a bad path fails at once
        figure = _compare(options.spins, options.samples, options.seed)
        figure.savefig(stream, format="png", dpi=150)
    print(f"Saved {options.out}")
