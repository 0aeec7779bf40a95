"""Potts couplings under three-site terms: the pairwise fit's error against the hybrid's."""

import itertools

import numpy as np

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row

SITES, LETTERS, SAMPLES = 10, 3, 20_000


def zero_sum(tensor: np.ndarray) -> np.ndarray:
    """With no part of a lower order."""
    for axis in range(tensor.ndim):
        tensor = tensor - tensor.mean(axis=axis, keepdims=True)
    return tensor


def errors(seed: int) -> list[float]:
    rng, couplings = np.random.default_rng(seed), np.zeros((SITES, SITES, LETTERS, LETTERS))
    for i, j in itertools.combinations(range(SITES), 2):
        couplings[i, j] = zero_sum(rng.normal(0, 0.5, (LETTERS,) * 2))
        couplings[j, i] = couplings[i, j].T
    sequences = np.array(list(itertools.product(range(LETTERS), repeat=SITES)))
    energies = ebm.Potts(couplings)(sequences)
    for _ in range(SITES):
        sites = rng.choice(SITES, 3, replace=False)
        energies -= zero_sum(rng.normal(0, 1.2, (LETTERS,) * 3))[*sequences[:, sites].T]
    chances = np.exp(-energies)
    data = ebm.Categorical.from_values(rng.choice(sequences, SAMPLES, p=chances / chances.sum()))
    fits = (ebm.fit(data, model, seed=0, progress=False) for model in ("pairwise", "hybrid"))
    return [np.linalg.norm(fit.couplings - couplings) / np.linalg.norm(couplings) for fit in fits]


def main() -> None:
    print_header("Pairwise error", "Hybrid error")
    print_row(np.mean([errors(seed) for seed in range(5)], axis=0))


if __name__ == "__main__":
    main()
