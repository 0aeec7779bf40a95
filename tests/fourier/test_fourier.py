import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numba_ebm as ebm
from numba_ebm import fourier
from tests import reference
from tests.builders import random_energy, random_network, random_pairwise, seeds

SUBSETS = [(), (2,), (0, 3), (1, 2, 4), (0, 1, 2, 3), (0, 1, 2, 3, 4)]


def random_means(n_spins, seed=0):
    return np.random.default_rng(seed).uniform(-0.95, 0.95, n_spins)


@given(st.integers(5, 8), st.sampled_from([0.05, 1, 8, 60]), st.booleans(), seeds)
def test_both_exact_methods_match_the_definition(n_spins, scale, biased, seed):
    energy, means = random_energy(n_spins, 4, scale, seed), biased * random_means(n_spins, seed)
    expected = [reference.coefficient(energy, sites, means) for sites in SUBSETS]
    for method in ("exact", "enumerate"):
        actual = fourier.coefficients(energy, SUBSETS, method, means)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("whole_order", [fourier.fields, fourier.couplings, fourier.triplets])
@pytest.mark.parametrize("scale", [0.2, 25])
@pytest.mark.parametrize("means", [None, random_means(11), np.resize([1, -1, 0.3], 11)])
def test_whole_orders_match_enumeration(whole_order, scale, means):
    energy = random_energy(11, 30, scale)
    expected = whole_order(energy, "enumerate", means)
    np.testing.assert_allclose(whole_order(energy, reference=means), expected, rtol=0, atol=1e-9)


def test_weights_whose_cosine_vanishes_at_a_node():
    weight = 14 / (2 - 1)  # the first node, π / (weight + 14), times the weight is π/2
    network = ebm.MLP([[weight, 0, 0]], [0], [1])
    np.testing.assert_allclose(fourier.fields(network), [-1, 0, 0], atol=1e-9)


def test_explicit_parameters_come_back():
    pairwise = random_pairwise(6)
    energy = pairwise + ebm.Interactions(6, {(1, 3, 4): 0.7})
    np.testing.assert_array_equal(fourier.couplings(energy), pairwise.couplings)
    np.testing.assert_array_equal(fourier.fields(energy), pairwise.fields)
    triplets = fourier.triplets(energy)
    assert triplets[4, 1, 3] == 0.7
    assert np.count_nonzero(triplets) == 6


@pytest.mark.parametrize("means", [None, random_means(9) / 2])
def test_monte_carlo_errs_by_its_standard_errors(means):
    energy = random_energy(9) + ebm.Interactions(9, {(): 50.0})
    subsets = [sites for k in range(4) for sites in itertools.combinations(range(9), k)]
    estimate = fourier.monte_carlo(energy, subsets, means, n_samples=50_001, seed=0)
    z = (
        estimate.values - fourier.coefficients(energy, subsets, reference=means)
    ) / estimate.standard_errors
    assert np.abs(z).max() < 4.5
    assert z.std() == pytest.approx(1, abs=0.3)
    assert estimate.standard_errors.max() < 0.03


def test_monte_carlo_as_a_method():
    network = random_network(7, 6)
    estimate = fourier.couplings(network, "monte_carlo", n_samples=200_000, seed=0)
    np.testing.assert_allclose(estimate, fourier.couplings(network), atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fourier.couplings(random_pairwise(25), "enumerate"), "limited to N = 24"),
        (lambda: fourier.triplets(random_pairwise(401)), "limited to N = 400"),
        (lambda: fourier.fields(random_pairwise(3), "fast"), "method must be one of"),
        (lambda: fourier.fields(random_pairwise(3), reference=[0, 0, 2]), "between -1 and 1"),
        (lambda: fourier.fields(random_pairwise(3), seed=0), "takes no option 'seed'"),
        (lambda: fourier.coefficients(random_pairwise(3), [(0, 3)]), "range"),
        (lambda: fourier.couplings(np.eye(3)), "expected a binary Energy"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
