import numpy as np
import pytest
from scipy.special import logsumexp

import numba_ebm as ebm
from numba_ebm.data import as_samples
from numba_ebm.inference.validation import sample_losses
from tests import reference
from tests.builders import random_energy


def problem(gamma, seed):
    truth = ebm.random_generator(16, gamma, seed=seed)
    return truth.pairwise.couplings, ebm.sample(truth, 10_000, seed=seed)


def test_the_default_beats_the_papers_recipe():
    true, spins = problem(1.0, 11)
    default = ebm.fit(spins, seed=0)
    recipe = ebm.fit(spins, optimizer=ebm.SGD(), fields=False, seed=0)
    errors = [ebm.reconstruction_error(result.couplings, true) for result in (default, recipe)]
    assert errors[0] < 0.9 * errors[1]
    assert (default.model, default.converged, recipe.validation) == ("hybrid", True, None)
    assert default.validation.gain > 10 * default.validation.standard_error


def test_the_default_finds_inputs_that_all_spins_share():
    errors = []
    for rng in map(np.random.default_rng, range(3)):
        shared = ebm.MLP(rng.normal(0, 0.35, (8, 32)), rng.normal(0, 0.5, 8), rng.normal(0, 1.5, 8))
        truth = ebm.random_generator(32, 0, seed=rng) + shared
        spins, true = ebm.sample(truth, 20_000, seed=rng), ebm.fourier.couplings(truth)
        results = (ebm.fit(spins, model, seed=0) for model in ("hybrid", "pairwise"))
        errors.append([ebm.reconstruction_error(result.couplings, true) for result in results])
    hybrid, pairwise = np.mean(errors, axis=0)
    assert hybrid < 0.65 * pairwise


def test_pairwise_data_gets_the_pairwise_answer():
    _, spins = problem(0.0, 12)
    result = ebm.fit(spins, seed=0)
    assert result.model == "pairwise"
    assert "does not beat" in str(result)
    np.testing.assert_allclose(result.couplings, ebm.fit(spins, "pairwise").couplings, atol=1e-4)


def test_counted_rows_do_as_well_as_repeated_ones():
    truth = ebm.random_generator(7, 1.0, seed=1)
    spins = ebm.sample(truth, 20_000, seed=0)
    rows, counts = np.unique(spins, axis=0, return_counts=True)
    counted, repeated = (
        ebm.fit(rows, weights=counts, hidden=32, seed=0),
        ebm.fit(spins, hidden=32, seed=0),
    )
    assert ebm.reconstruction_error(counted.couplings, repeated.couplings) < 0.1
    errors = [result.validation.standard_error for result in (counted, repeated)]
    assert errors[0] == pytest.approx(errors[1], rel=0.2)


def test_a_callback_can_end_any_stage():
    result = ebm.fit(problem(1.0, 0)[1], seed=0, callback=lambda r: r.model == "hybrid")
    assert result.history["stage"][-2] == "pairwise"
    assert result.converged is None


def test_too_few_samples_to_split_are_refused():
    with pytest.raises(ValueError, match="at least 20 samples"):
        ebm.fit(np.eye(6))


def test_held_out_losses_sum_the_missing_spins_out():
    energy, states = 0.5 * random_energy(5), reference.all_states(5)
    row, log_p = np.int8([1, 0, -1, 0, 1]), np.log(reference.probabilities(energy))

    def log_marginal(spins):
        return logsumexp(log_p[(states * spins >= 0).all(axis=1)])

    expected = sum(log_marginal(row * (np.arange(5) != i)) - log_marginal(row) for i in (0, 2, 4))
    samples = as_samples(ebm.Table(np.tile(row, (500, 1)), tuple("abcde")))
    actual = sample_losses(energy, samples, np.random.default_rng(0)).mean()
    assert actual == pytest.approx(expected, rel=0.02)
