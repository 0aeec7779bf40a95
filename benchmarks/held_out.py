"""Held-out losses of the pairwise, hybrid and refined models on a complete binary table."""

import argparse

import numpy as np

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="such as nltcs.train.data")
    spins = np.random.default_rng(0).permutation(ebm.read_table(parser.parse_args().data).spins)
    test, train = np.split(spins, [len(spins) // 5])
    results = {model: ebm.fit(train, model, seed=0) for model in ("pairwise", "hybrid")}
    results["refined"] = ebm.refine(results["hybrid"], train, seed=0)
    losses = {
        name: np.logaddexp(0, -result.energy.flip_energies(test)).sum(axis=1)
        for name, result in results.items()
    }
    print_header("Model", "Held-out loss", "Gain on the pairwise model")
    for name, values in losses.items():
        gains = losses["pairwise"] - values
        error = gains.std() / np.sqrt(len(gains))
        print_row([name, f"{values.mean():.3f}", f"{gains.mean():.3f} ± {error:.3f}"])


if __name__ == "__main__":
    main()
