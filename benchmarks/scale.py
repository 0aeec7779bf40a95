"""Time and peak memory of default fits to large data, each in a fresh process. Needs Linux."""

import resource
import time

import joblib
import numpy as np

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row


def chain(n_spins: int, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Exact samples of an Ising chain, whose bonds are independent, and its couplings."""
    rng = np.random.default_rng(0)
    bonds = rng.normal(0, 0.5, n_spins - 1)
    columns = [rng.choice(np.int8([-1, 1]), n_samples)]
    for agreement in (1 + np.tanh(bonds)) / 2:
        columns.append(np.where(rng.random(n_samples) < agreement, columns[-1], -columns[-1]))
    return np.stack(columns, axis=1), np.diag(bonds, 1) + np.diag(bonds, -1)


def measure(model: str, n_spins: int, n_samples: int) -> list[object]:
    if model == "pairwise":
        spins, true = chain(n_spins, n_samples)
    else:
        truth = ebm.random_generator(n_spins, gamma=0.5, seed=0)
        spins, true = ebm.sample(truth, n_samples, seed=0), truth.pairwise.couplings
    started = time.perf_counter()
    result = ebm.fit(spins, model, seed=0, progress=False)
    rms = float(np.sqrt(np.mean((result.couplings - true) ** 2)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return [
        result.model,
        f"{n_spins:,}",
        f"{n_samples:,}",
        time.perf_counter() - started,
        peak,
        result.converged,
        rms,
    ]


def main() -> None:
    print_header("Model", "N", "M", "Seconds", "Peak memory, GB", "Converged", "RMS error of J")
    for problem in (("hybrid", 64, 500_000), ("pairwise", 2000, 50_000)):
        with joblib.externals.loky.ProcessPoolExecutor(1) as process:
            print_row(process.submit(measure, *problem).result())


if __name__ == "__main__":
    main()
