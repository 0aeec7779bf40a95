"""Remake the paper's figures. Run the same command again to resume."""

import argparse
import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

import joblib

import numba_ebm as ebm
from reproduce.figures import FIGURES
from reproduce.grid import dask_cluster, pending, run_grid
from reproduce.outputs import write_outputs
from reproduce.profiles import PROFILES
from reproduce.settings import Run
from reproduce.store import Store

_SAMPLING_SECONDS = 3e-6  # for each spin of a data set, with tempering for some


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m reproduce", description=__doc__)
    add = parser.add_argument
    add(
        "figures",
        nargs="*",
        metavar="FIGURE",
        type=str.upper,
        help=f"of {', '.join(FIGURES)} (all)",
    )
    add("--profile", choices=PROFILES, default="quick", help="how much to run (quick)")
    add("--out", type=Path, metavar="DIR", help="for figures and stored runs (figures/PROFILE)")
    add("--jobs", type=int, default=-1, metavar="N", help="runs at once; -1 is one a core (-1)")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="where to train (cpu)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--dry-run", action="store_true", help="list what is left to run, and estimate its time")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.figures if name not in FIGURES]:
        parser.error(f"there is no figure {unknown[0]}; choose from {', '.join(FIGURES)}")
    if options.jobs == 0:
        parser.error("--jobs must not be 0")
    return options


def _print_plan(runs: list[Run], store: Store, jobs: int) -> None:
    data_sets, waiting = pending(runs, store)
    for run in waiting:
        print(f"{run.estimated_seconds:8.1f} s  {run}")
    seconds = sum(run.estimated_seconds for run in waiting)
    seconds += sum(_SAMPLING_SECONDS * data.n_spins * data.n_samples for data in data_sets)
    print(
        f"{len(waiting)} of {len(set(runs))} runs and {len(data_sets)} data sets are left: about "
        f"{seconds / jobs / 60:,.0f} minutes with {jobs} jobs on AVX-512 cores."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    profile, chosen = PROFILES[options.profile], options.figures or list(FIGURES)
    folder = options.out or Path("figures", options.profile)
    runs, store = (
        [run for name in chosen for run in FIGURES[name].runs(profile)],
        Store(folder / "runs"),
    )
    if options.dry_run:
        _print_plan(runs, store, joblib.effective_n_jobs(options.jobs))
        return 0
    try:
        if not options.scheduler:  # a missing GPU fails here once, and not in every run
            ebm.sample(ebm.Pairwise([[0]]), 1, device=options.device)
        with dask_cluster(options.scheduler) if options.scheduler else contextlib.nullcontext():
            failures = run_grid(runs, store, options.jobs, options.device)
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are stored; the same command resumes.", file=sys.stderr)
        return 130
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        hint = '; pip install ".[dask]"' if isinstance(error, ImportError) else ""
        print(f"reproduce: error: {error}{hint}", file=sys.stderr)
        return 1
    write_outputs(profile, chosen, store, folder)
    print(f"Figures, captions and results.csv are in {folder}")
    for item, reason in failures.items():
        print(f"failed: {item}: {reason}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
