"""Random energies and spins for tests, and a way to run code in a fresh interpreter."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import strategies

import numba_ebm as ebm

ROOT = Path(__file__).parent.parent
seeds = strategies.integers(0, 2**32)


def random_spins(n_samples, n_spins, seed=0):
    return np.random.default_rng(seed).choice(np.int8([-1, 1]), (n_samples, n_spins))


def random_pairwise(n_spins, seed=0):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(0, n_spins**-0.5, (n_spins, n_spins)), 1)
    return ebm.Pairwise(upper + upper.T, rng.normal(0, 0.3, n_spins))


def random_network(n_spins, hidden, scale=0.4, seed=0):
    rng = np.random.default_rng(seed)
    weights, biases = rng.normal(0, scale, (hidden, n_spins)), rng.normal(0, scale, hidden)
    return ebm.MLP(weights, biases, rng.normal(0, max(hidden, 1) ** -0.5, hidden))


def random_terms(n_spins, seed=0):
    rng = np.random.default_rng(seed)
    orders = rng.integers(1, n_spins + 1, 5)
    index_sets = [tuple(sorted(rng.choice(n_spins, order, replace=False))) for order in orders]
    return ebm.Interactions(n_spins, {sites: rng.normal(0, 0.4) for sites in index_sets})


def random_energy(n_spins, hidden=5, scale=0.4, seed=0):
    network = random_network(n_spins, hidden, scale, seed)
    return random_pairwise(n_spins, seed) + network + random_terms(n_spins, seed)


def run_python(*arguments, **environment):
    """The output of a Python process that must succeed."""
    process = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **environment},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout
