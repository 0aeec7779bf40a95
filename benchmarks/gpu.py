"""One SGD step on a GPU, against torch.compile and jax.jit on that GPU, and our CPU path."""

import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # three libraries share the GPU

import jax
import torch

from benchmarks import peers
from benchmarks.contest import Contest
from benchmarks.timing import median_of_turns, print_header, print_row

SIZES = [(64, 128), (64, 4096), (512, 512)]
TORCH_MODES = ("default", "reduce-overhead")


def measure(n_spins: int, hidden: int) -> dict[str, float]:
    contest = Contest(n_spins, hidden)
    problem = (contest.start, contest.batch, contest.rate)
    torch.compiler.reset()
    compiled = {
        f"{form} {mode}": peers.torch_compiled_peer(*problem, form, mode, "cuda")
        for form in peers.UNIT_SUMS
        for mode in TORCH_MODES
    }
    jitted = {form: peers.jax_peer(*problem, form, chunks=1) for form in peers.UNIT_SUMS}
    trials = {
        "ours": contest.our_step("cuda", 49),
        "torch.compile": contest.fastest(compiled),
        "jax.jit": contest.fastest(jitted),
        "our CPU path": contest.our_step("cpu", 8),
    }
    return median_of_turns(trials, rounds=5)


def main() -> None:
    if not torch.cuda.is_available() or jax.default_backend() != "gpu":
        raise SystemExit("this needs a GPU, and the CUDA builds of both PyTorch and JAX")
    print(torch.cuda.get_device_name(), end="\n\n")
    print_header("N", "H", "Ours, ms", "torch.compile", "jax.jit", "Our CPU path")
    for n_spins, hidden in SIZES:
        times = measure(n_spins, hidden)
        ours = times.pop("ours")
        print_row([n_spins, hidden, ours * 1e3, *(f"{t / ours:.1f}×" for t in times.values())])


if __name__ == "__main__":
    main()
