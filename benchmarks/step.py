"""One SGD step on the CPU, against jax.jit and the paper's N forward passes in PyTorch."""

import argparse
import os

import numba
import torch

from benchmarks import peers
from benchmarks.contest import BATCH_SIZE, Contest
from benchmarks.timing import median_of_turns, print_header, print_row

SIZES = [(64, 128), (16, 128), (256, 128), (64, 2), (64, 16), (64, 512), (64, 4096)]


def measure(n_spins: int, hidden: int) -> dict[str, float]:
    contest = Contest(n_spins, hidden)
    problem = (contest.start, contest.batch, contest.rate)

    def jax_variants(*chunk_counts: int) -> dict[str, peers.Peer]:
        forms = [(form, chunks) for form in peers.UNIT_SUMS for chunks in chunk_counts]
        return {str(form): peers.jax_peer(*problem, *form) for form in forms}

    trials = {
        "ours": contest.our_step("cpu", 49 if hidden < 1024 else 16),
        "jax.jit": contest.fastest(jax_variants(1)),
        "JAX, blocked": contest.fastest(jax_variants(8, 32, 256)),
        "PyTorch": contest.peer_step(peers.torch_passes_peer(*problem)),
    }
    return median_of_turns(trials, rounds=5 if hidden < 1024 else 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headline", action="store_true", help="only N = 64, H = 128")
    sizes = SIZES[:1] if parser.parse_args().headline else SIZES
    # JAX sizes its thread pool by the cores it may use, so `taskset` is what limits all three.
    threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    numba.set_num_threads(threads)
    torch.set_num_threads(threads)

    print_header(
        "Threads", "N", "H", "Ours, ms", "ns per B·N·H", "jax.jit", "JAX, blocked", "PyTorch"
    )
    for n_spins, hidden in sizes:
        times = measure(n_spins, hidden)
        ours = times.pop("ours")
        per_element = ours * 1e9 / (BATCH_SIZE * n_spins * hidden)
        ratios = (f"{time / ours:.1f}×" for time in times.values())
        print_row([threads, n_spins, hidden, ours * 1e3, per_element, *ratios])


if __name__ == "__main__":
    main()
