"""A converged pairwise fit, against one scikit-learn logistic regression for each site."""

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression

import numba_ebm as ebm
from benchmarks.timing import median_of_turns, print_header, print_row, seconds


def _site_couplings(spins: np.ndarray, site: int, solver: str) -> np.ndarray:
    regression = LogisticRegression(C=np.inf, solver=solver, max_iter=1000)
    regression.fit(np.delete(spins, site, axis=1), spins[:, site])
    return np.insert(regression.coef_[0] / 2, site, 0)


def sklearn_couplings(spins: np.ndarray, solver: str, jobs: int) -> np.ndarray:
    features = spins.astype(np.float32)
    rows = joblib.Parallel(jobs)(
        joblib.delayed(_site_couplings)(features, site, solver) for site in range(spins.shape[1])
    )
    return (np.array(rows) + np.array(rows).T) / 2


def main() -> None:
    truth = ebm.random_generator(64, gamma=1.0, seed=0)
    spins, couplings = ebm.sample(truth, 50_000, seed=0), ebm.fourier.couplings(truth)
    methods = {"numba_ebm": lambda: ebm.fit(spins, "pairwise", progress=False).couplings}
    for solver in ("lbfgs", "newton-cholesky"):
        for jobs, label in ((1, "one process"), (-1, "one process a core")):
            name = f"scikit-learn, {solver}, {label}"
            methods[name] = lambda solver=solver, jobs=jobs: sklearn_couplings(spins, solver, jobs)

    trials = {name: lambda method=method: seconds(method) for name, method in methods.items()}
    times = median_of_turns(trials, rounds=3)
    print_header("Method", "Seconds", "Times ours", "Error")
    for name, method in methods.items():
        error = ebm.reconstruction_error(method(), couplings)
        print_row([name, times[name], times[name] / times["numba_ebm"], error])


if __name__ == "__main__":
    main()
