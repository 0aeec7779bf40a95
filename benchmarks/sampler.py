"""Flip attempts a second, against NumPy Metropolis samplers that move all chains as one batch."""

import functools

import numpy as np

import numba_ebm as ebm
from benchmarks.timing import median_of_turns, print_header, print_row, seconds

N_SPINS = 64
THIN = 128
PEER_SWEEPS = 100


def _start(chains: int) -> tuple[np.random.Generator, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng, rng.choice(np.float32([-1, 1]), (N_SPINS, chains))


def numpy_whole_energy(energy: ebm.Energy, chains: int) -> np.ndarray:
    """Evaluates the energy of every proposal, as a sampler for any energy must."""
    halves = np.triu(energy.pairwise.couplings).astype(np.float32)
    terms = energy.interactions.terms
    (i, j, k), values = np.array(list(terms)).T, np.float32(list(terms.values()))

    def energies(s: np.ndarray) -> np.ndarray:
        return -np.einsum("ic,ic->c", s, halves @ s) - values @ (s[i] * s[j] * s[k])

    rng, spins = _start(chains)
    current = energies(spins)
    for _ in range(PEER_SWEEPS):
        for site, allowance in enumerate(rng.standard_exponential(spins.shape, np.float32)):
            spins[site] *= -1
            proposed = energies(spins)
            accepted = proposed - current < allowance
            spins[site] = np.where(accepted, spins[site], -spins[site])
            current = np.where(accepted, proposed, current)
    return spins.T


def numpy_local_field(energy: ebm.Energy, chains: int) -> np.ndarray:
    """Written for pairs and triplets alone: evaluates only the field on the flipped spin."""
    couplings = energy.pairwise.couplings.astype(np.float32)
    by_site = []
    for site in range(N_SPINS):
        own = {sites: value for sites, value in energy.interactions.terms.items() if site in sites}
        partners = np.array([[j for j in sites if j != site] for sites in own], int).reshape(-1, 2)
        by_site.append((*partners.T, np.float32(list(own.values()))))

    rng, spins = _start(chains)
    for _ in range(PEER_SWEEPS):
        allowances = rng.standard_exponential(spins.shape, np.float32) / 2
        for site, (j, k, values) in enumerate(by_site):
            field = couplings[site] @ spins + values @ (spins[j] * spins[k])
            spins[site] = np.copysign(np.float32(1), field - spins[site] * allowances[site])
    return spins.T


def ours(energy: ebm.Energy, chains: int) -> np.ndarray:
    return ebm.run_chains(energy, 64 * chains, chains=chains, thin=THIN, burn_in=0, seed=0).spins


def main() -> None:
    energy = ebm.random_generator(N_SPINS, gamma=1.0, seed=0)
    sweeps = {ours: 64 * THIN, numpy_whole_energy: PEER_SWEEPS, numpy_local_field: PEER_SWEEPS}
    print_header("Chains", "Ours, 10⁶/s", "Whole energy", "Local field", "Mean energy of each")
    for chains in (128, 1024, 4096):
        runs = {sampler.__name__: functools.partial(sampler, energy, chains) for sampler in sweeps}
        trials = {name: functools.partial(seconds, run) for name, run in runs.items()}
        times = median_of_turns(trials, rounds=3).values()
        rates = [
            n * chains * N_SPINS / time for n, time in zip(sweeps.values(), times, strict=True)
        ]
        means = ", ".join(f"{energy(run()).mean():.1f}" for run in runs.values())
        print_row([chains, rates[0] / 1e6, *(f"{rates[0] / r:.1f}×" for r in rates[1:]), means])


if __name__ == "__main__":
    main()
