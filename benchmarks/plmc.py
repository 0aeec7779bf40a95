"""The time to reach the loss of plmc's 100 iterations, on the same objective and threads."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numba
import numpy as np

import numba_ebm as ebm
from benchmarks.timing import print_header, print_row

COUPLING_PENALTY, FIELD_PENALTY = 16, 0.01


def write_common_input(source: Path, focus: str | None, target: Path) -> None:
    """The focus columns, without the sequences that plmc would drop for an X."""
    alignment = ebm.read_alignment(source, focus, gaps="state")
    rows = np.array(alignment.alphabet)[alignment.codes[(alignment.codes >= 0).all(axis=1)]]
    target.write_text("".join(f">s{index}\n{''.join(row)}\n" for index, row in enumerate(rows)))


def read_parameters(path: Path) -> ebm.Potts:
    """plmc's file ends with the fields, the pair frequencies and the couplings, as float32."""
    n_sites, q = np.fromfile(path, np.int32, 2).tolist()
    low, high = np.triu_indices(n_sites, 1)
    size = len(low) * q * q
    values = np.frombuffer(path.read_bytes()[-4 * (n_sites * q + 2 * size) :], np.float32)
    couplings = np.zeros((n_sites, n_sites, q, q))
    couplings[low, high] = values[-size:].reshape(-1, q, q)
    return ebm.Potts(
        couplings + couplings.transpose(1, 0, 3, 2), values[: n_sites * q].reshape(-1, q)
    )


def objective(loss: float, potts: ebm.Potts, alignment: ebm.Alignment) -> float:
    squares = (
        FIELD_PENALTY * np.sum(potts.fields**2) + COUPLING_PENALTY * np.sum(potts.couplings**2) / 2
    )
    return loss * alignment.weights.sum() + squares


def our_fit(path: Path, callback: object = None) -> ebm.CategoricalResult:
    alignment = ebm.read_alignment(path)
    return ebm.fit(
        alignment,
        "pairwise",
        l2=COUPLING_PENALTY / alignment.weights.sum(),
        progress=False,
        callback=callback,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plmc", help="the binary, built with `make all-openmp32`")
    parser.add_argument("alignment", type=Path)
    parser.add_argument("--focus")
    options, threads = parser.parse_args(), numba.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        fasta, stored = Path(folder, "common.fasta"), Path(folder, "plmc.params")
        write_common_input(options.alignment, options.focus, fasta)
        settings = f"-le {COUPLING_PENALTY} -lh {FIELD_PENALTY} -m 100 -g -n {threads}".split()
        started = time.perf_counter()
        subprocess.run(
            [options.plmc, "-o", stored, *settings, fasta], check=True, capture_output=True
        )
        their_seconds = time.perf_counter() - started

        # Both models are scored by the same function, so the objectives cannot differ unnoticed.
        alignment, theirs = ebm.read_alignment(fasta), read_parameters(stored)
        target = objective(ebm.pseudolikelihood_loss(theirs, alignment), theirs, alignment)
        values: list[float] = []
        our_fit(
            fasta,
            lambda r: values.append(objective(r.history["loss"][-1], r.energy.pairwise, alignment)),
        )
        iterations = next(index + 1 for index, value in enumerate(values) if value <= target)

        started = time.perf_counter()
        history = our_fit(fasta).history
        total = time.perf_counter() - started
    ours = total - (history["seconds"][-1] - history["seconds"][iterations - 1])
    print_header(
        "Threads",
        "plmc, s",
        "Its objective",
        "Ours to reach it, s",
        "Iterations",
        "Ratio",
        "Ours converged, s",
        "Its objective",
    )
    print_row(
        [threads, their_seconds, target, ours, iterations, their_seconds / ours, total, values[-1]]
    )


if __name__ == "__main__":
    main()
