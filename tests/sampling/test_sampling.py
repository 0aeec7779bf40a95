import numpy as np
import pytest

import numba_ebm as ebm
from numba_ebm.sampling.diagnostics import mixing
from tests import reference
from tests.builders import random_energy, random_network, random_pairwise

METHODS = ["enumerate", "metropolis", "tempering"]
ENERGIES = {
    "mixed": random_energy(10),
    "steep": random_network(6, 3, scale=20),
    "flat": ebm.Pairwise(np.zeros((5, 5))),
    "no fields": ebm.random_generator(9, 0, seed=1),
    "one spin": ebm.Pairwise([[0]], [0.4]),
}
COLD_FERROMAGNET = ebm.Pairwise(0.5 * (1 - np.eye(12)), np.full(12, 0.04))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ENERGIES)
def test_moments_match_enumeration(name, method):
    spins = ebm.sample(ENERGIES[name], 40_000, method=method, seed=0)
    assert spins.dtype == np.int8
    assert spins.shape == (40_000, ENERGIES[name].n_spins)
    assert reference.largest_moment_z(ENERGIES[name], spins) < 5


def test_the_moment_check_notices_a_wrong_temperature():
    spins = ebm.sample(1.1 * ENERGIES["mixed"], 40_000, method="metropolis", seed=0)
    assert reference.largest_moment_z(ENERGIES["mixed"], spins) > 8


def test_a_cold_ferromagnet_warns_without_tempering():
    with pytest.warns(ebm.MixingWarning, match="tempering"):
        run = ebm.run_chains(COLD_FERROMAGNET, 5000, seed=0)
    assert not run.mixed
    assert run.r_hat > 2
    assert run.effective_samples < 500


def test_tempering_weighs_both_wells_of_a_cold_ferromagnet():
    run = ebm.run_chains(COLD_FERROMAGNET, 20_000, tempering=True, seed=0)
    assert run.mixed
    assert run.spins.mean() == pytest.approx(np.tanh(12 * 0.04), abs=0.03)
    assert (run.swap_acceptance > 0.2).all()


def test_acceptance_of_a_free_spin_is_the_proposal_rate():
    run = ebm.run_chains(ENERGIES["flat"], 1000, chains=19, seed=0)
    assert run.acceptance == pytest.approx(0.8, abs=0.02)


def test_samples_depend_on_the_seed_and_not_on_threads(threads):
    runs = []
    for count, seed in [(1, 0), (2, 0), (2, 1)]:
        threads(count)
        runs.append(ebm.sample(random_pairwise(21), 300, seed=seed))
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[1], runs[2])


def test_autocorrelation_time_of_a_known_process():
    trace = np.random.default_rng(0).normal(size=(2000, 16))
    for draw in range(1, len(trace)):
        trace[draw] += 0.8 * trace[draw - 1]
    r_hat, time = mixing(trace)
    assert r_hat < 1.02
    assert time == pytest.approx((1 + 0.8) / (1 - 0.8), rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gibbs"}, "method must be one of"),
        ({"method": "enumerate"}, "limited to N = 24"),
        ({"device": "tpu"}, "device must be one of"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ebm.sample(random_pairwise(25), 10, **options)


def test_many_free_spins_are_not_thinned_for_noise():
    run = ebm.run_chains(ebm.Pairwise(np.zeros((600, 600))), 1000, burn_in=10, seed=0)
    assert run.mixed
    assert run.thin <= 16
