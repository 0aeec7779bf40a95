"""The default fit and `refine`, against the paper's recipe, an oracle and their honest rivals.

The paper's data sets and the recipe's errors come from the grid runner, so a folder of figures
lends the runs that it already holds. No constant of the package was tuned on these generators.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row, seconds
from numba_ebm.backends import cpu
from numba_ebm.backends.interface import Layout
from numba_ebm.data import as_samples
from numba_ebm.training.loop import Training
from numba_ebm.training.objective import Penalty
from reproduce.grid import run_grid
from reproduce.profiles import PROFILES
from reproduce.settings import HIGH_ORDERS, TRIPLETS, Data
from reproduce.store import Store

PAPER = PROFILES["paper"]
SETTINGS = [(0, TRIPLETS), (0.5, TRIPLETS), (1, TRIPLETS), (1.5, TRIPLETS), (1, HIGH_ORDERS)]
REPEATS = range(5)
QUIET = {"seed": 0, "progress": False}

Row = dict[str, object]


def oracle(truth: ebm.Energy, spins: np.ndarray) -> np.ndarray:
    """The couplings of the convex fit that is told the true index sets."""
    layout = Layout(truth.n_spins, 0, True, True, terms=tuple(truth.interactions.terms))
    training = Training(cpu.BACKEND, np.random.default_rng(0))
    training.run("oracle", as_samples(spins), layout, layout.vector(), ebm.LBFGS(), Penalty())
    return ebm.fourier.couplings(training.objective.energy())


def compare(truth: ebm.Energy, spins: np.ndarray, refines: bool) -> Row:
    true, row = ebm.fourier.couplings(truth), {}

    def measure(name: str, method: Callable[[], ebm.FitResult]) -> ebm.FitResult:
        started = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            result = method()
        row[f"{name}, s"] = time.perf_counter() - started
        row[name] = ebm.reconstruction_error(result.couplings, true)
        return result

    pairwise = measure("pairwise", lambda: ebm.fit(spins, "pairwise", **QUIET))
    default = measure("default", lambda: ebm.fit(spins, **QUIET))
    row["converged"] = default.converged
    if refines:
        terms = truth.interactions.terms.keys()
        for name, start in (("no network", pairwise), ("refined", default)):
            refined = measure(name, lambda start=start: ebm.refine(start, spins, **QUIET))
            named = refined.interactions.keys()
            if terms:
                row[f"{name}, found"] = len(named & terms) / len(terms)
                row[f"{name}, false"] = len(named - terms) / max(len(named), 1)
        is_covered = np.abs(refined.couplings - true) < 1.96 * refined.standard_errors
        row["covered"] = is_covered[np.triu_indices(len(true), 1)].mean()
    if truth.interactions.terms:
        row["oracle"] = ebm.reconstruction_error(oracle(truth, spins), true)
    return row


def papers_problem(data: Data, store: Store) -> Row:
    name = f"N = {data.n_spins}, orders 3 to {data.orders[1]}, γ = {data.gamma:g}"
    row = {"generator": name.replace("orders 3 to 3", "triplets")}
    row["recipe"] = store[PAPER.run(data, "hybrid")]["reconstructed"][-1]
    return row | compare(data.generator(), store[data]["spins"], refines=data.gamma == 1)


def dense_problem(seed: int) -> Row:
    """Pairs plus eight hidden units that each see all 32 spins, so that no term stands out."""
    rng = np.random.default_rng(1000 + seed)
    network = ebm.MLP(rng.normal(0, 0.35, (8, 32)), rng.normal(0, 0.5, 8), rng.normal(0, 1.5, 8))
    truth = ebm.random_generator(32, 0, seed=rng) + network
    spins = ebm.sample(truth, 20_000, seed=rng)
    recipe = ebm.fit(spins, optimizer=ebm.SGD(), **QUIET).couplings
    error = ebm.reconstruction_error(recipe, ebm.fourier.couplings(truth))
    return {"generator": "N = 32, random MLP", "recipe": error} | compare(truth, spins, True)


def invents_terms(n_spins: int, n_samples: int, seed: int) -> bool:
    spins = ebm.sample(ebm.random_generator(n_spins, 0, seed=2000 + seed), n_samples, seed=seed)
    return bool(ebm.refine(ebm.fit(spins, **QUIET), spins, **QUIET).interactions)


def recipe_seconds(data: Data, store: Store) -> float:
    spins = store[data]["spins"]
    return seconds(lambda: ebm.fit(spins, optimizer=ebm.SGD(), fields=False, **QUIET))


def print_table(means: pd.DataFrame, *columns: str) -> None:
    print_header("Generator", *columns)
    for name, values in means[list(columns)].dropna(how="all").iterrows():
        print_row([name, *("" if np.isnan(value) else value for value in values)])
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="figures/workstation", help="stored runs")
    parser.add_argument("--jobs", type=int, default=-1, help="fits at once; -1 is one a core")
    options = parser.parse_args()
    store, parallel, task = (
        Store(options.out / "runs"),
        joblib.Parallel(options.jobs),
        joblib.delayed,
    )
    data_sets = [
        size.data(*setting, repeat)
        for size in PAPER.sizes
        for setting in SETTINGS
        for repeat in REPEATS
    ]
    if failures := run_grid(
        [PAPER.run(data, "hybrid") for data in data_sets], store, options.jobs, "cpu"
    ):
        raise SystemExit(str(failures))

    tasks = [task(papers_problem)(data, store) for data in data_sets]
    rows = parallel(tasks + [task(dense_problem)(seed) for seed in REPEATS])
    means = pd.DataFrame(rows).groupby("generator", sort=False).mean()
    print_table(means, "pairwise", "recipe", "default", "refined", "no network", "oracle")
    print_table(
        means,
        "refined, found",
        "refined, false",
        "no network, found",
        "no network, false",
        "covered",
    )
    print_table(means, "converged", "default, s", "refined, s", "no network, s")
    times = parallel(task(recipe_seconds)(data, store) for data in data_sets[-2:])
    print(f"The recipe at N = 64 takes {np.mean(times):.1f} s.", flush=True)
    for size in PAPER.sizes:
        runs = parallel(
            task(invents_terms)(size.n_spins, size.n_samples, seed) for seed in range(20)
        )
        print(
            f"On pairwise data at N = {size.n_spins}, {sum(runs)} of 20 runs name a term.",
            flush=True,
        )


if __name__ == "__main__":
    main()
