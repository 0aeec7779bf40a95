"""Contact precision and held-out loss of the Potts and hybrid models on one protein family."""

import argparse

import numpy as np
import pandas as pd

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row


def precision(scores: np.ndarray, distances: pd.DataFrame) -> float:
    """Of the L best pairs that are 6 or more residues apart, the share within 5 Å."""
    pairs = distances[(distances["j"] - distances["i"]).abs() >= 6]
    ranked = pairs.assign(score=scores[pairs["i"] - 1, pairs["j"] - 1])
    return float((ranked.nlargest(len(scores), "score")["distance"] < 5).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alignment")
    parser.add_argument("distances", help="tab-separated i, j and distance, with sites from 1")
    parser.add_argument("--focus")
    options = parser.parse_args()
    alignment, distances = (
        ebm.read_alignment(options.alignment, options.focus),
        pd.read_csv(options.distances, sep="\t"),
    )
    results = {model: ebm.fit(alignment, model, seed=0) for model in ("pairwise", "hybrid")}
    validation = results["hybrid"].validation
    print_header("Model", "Top-L precision", "Held-out loss", "Seconds")
    for result, loss in zip(
        results.values(), (validation.pairwise_loss, validation.network_loss), strict=True
    ):
        print_row(
            [
                result.model,
                precision(result.contact_scores, distances),
                f"{loss:.2f}",
                result.history["seconds"][-1],
            ]
        )
    print(validation)


if __name__ == "__main__":
    main()
