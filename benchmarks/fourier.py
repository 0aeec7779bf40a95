"""Exact Fourier coefficients: their error against enumeration, and their time against sampling."""

import numpy as np

import numba_ebm as ebm
from benchmarks.timing import median_of_turns, print_header, print_row, seconds


def random_network(n_spins: int, hidden: int, scale: float) -> ebm.MLP:
    rng = np.random.default_rng(0)
    weights, biases = rng.normal(0, scale, (hidden, n_spins)), rng.normal(0, scale, hidden)
    return ebm.MLP(weights, biases, rng.normal(0, hidden**-0.5, hidden))


def main() -> None:
    print_header("Weight scale, N = 16", "Largest error of a pair", "Of a triplet")
    for scale in (0.1, 1.0, 10.0, 100.0):
        network = random_network(16, 128, scale)
        orders = (ebm.fourier.couplings, ebm.fourier.triplets)
        print_row([scale, *(np.abs(f(network) - f(network, "enumerate")).max() for f in orders)])

    spins = ebm.sample(ebm.random_generator(64, seed=0), 50_000, seed=0)
    energy = ebm.fit(spins, optimizer=ebm.SGD(), seed=0, progress=False).energy
    trials = {
        method: lambda method=method: seconds(lambda: ebm.fourier.couplings(energy, method))
        for method in ("exact", "monte_carlo")
    }
    exact, sampled = median_of_turns(trials, rounds=9).values()
    print()
    print_header("All pairs, exact, ms", "10⁶ samples, ms", "Ratio")
    print_row([exact * 1e3, sampled * 1e3, sampled / exact])


if __name__ == "__main__":
    main()
