"""The pair penalty against the absorber, and interaction screening against pseudolikelihood."""

import numpy as np

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row

ADAM = {"hidden": 32, "optimizer": ebm.Adam(0.02, 256, 40)}
FITS = {
    "hybrid": ADAM,
    "hybrid, absorber": ADAM | {"absorber": True},
    "hybrid, pair_penalty=0.1": ADAM | {"pair_penalty": 0.1},
    "default": {},
    "default, screening": {"objective": "screening"},
    "pairwise": {"model": "pairwise"},
    "pairwise, screening": {"model": "pairwise", "objective": "screening"},
}
GENERATORS = {"γ = 0": (0, (3, 3)), "triplets": (1, (3, 3)), "orders 3 to 10": (1, (3, 10))}


def measure(options: dict, gamma: float, orders: tuple[int, int], seed: int) -> list[float]:
    truth = ebm.random_generator(16, gamma, orders, seed=3000 + seed)
    result = ebm.fit(ebm.sample(truth, 10_000, seed=seed), seed=0, progress=False, **options)
    both = (result.couplings, result.explicit_couplings)
    errors = [ebm.reconstruction_error(couplings, truth.pairwise.couplings) for couplings in both]
    return [*errors, result.history["seconds"][-1]]


def main() -> None:
    print_header("Fit", *GENERATORS, "Seconds")
    for name, options in FITS.items():
        runs = [
            [measure(options, *kind, seed) for seed in range(5)] for kind in GENERATORS.values()
        ]
        cells = [f"{error:.3f} ({explicit:.3f})" for error, explicit, _ in np.mean(runs, axis=1)]
        print_row([name, *cells, float(np.median(np.array(runs)[..., 2]))])


if __name__ == "__main__":
    main()
