import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numba_ebm.backends.interface import Layout
from numba_ebm.training.model import to_energy
from tests import reference
from tests.builders import random_spins, seeds
from tests.kernels.step_checks import check_step, random_parameters


@pytest.mark.parametrize("screening", [False, True])
def test_the_reference_gradient_matches_finite_differences(screening):
    layout, rng = Layout(5, 3, True, True), np.random.default_rng(0)
    spins, weights, point = random_spins(9, 5), rng.random(9), random_parameters(layout, 1, rng)
    expected = reference.finite_differences(
        lambda vector: reference.loss(to_energy(layout, vector), spins, weights, screening), point
    )
    actual = reference.gradient(to_energy(layout, point), spins, weights, screening)
    np.testing.assert_allclose(actual, expected, atol=1e-7)


@given(st.integers(2, 40), st.integers(0, 70), st.integers(1, 80), st.booleans(), seeds)
def test_any_size(n_spins, hidden, n_samples, fields, seed):
    check_step("cpu", n_spins, hidden, n_samples, fields=fields, seed=seed)


@pytest.mark.parametrize("size", [(64, 128, 257), (7, 129, 370), (19, 700, 33), (133, 520, 5)])
@pytest.mark.parametrize("count", [1, 2])
def test_several_panels_and_threads(size, count, threads):
    threads(count)
    check_step("cpu", *size)


def test_interaction_screening():
    check_step("cpu", 21, 19, 50, screening=True)


@given(st.integers(3, 40), st.integers(1, 40), st.integers(1, 80), seeds)
def test_sparse_terms(n_spins, n_terms, n_samples, seed):
    rng = np.random.default_rng(seed)
    orders = rng.integers(3, n_spins + 1, n_terms)
    terms = {tuple(sorted(rng.choice(n_spins, order, replace=False).tolist())) for order in orders}
    check_step("cpu", n_spins, 0, n_samples, terms=tuple(terms), seed=seed)


def test_network_alone():
    check_step("cpu", 9, 20, 50, fields=False, pairs=False)


def test_weights_just_inside_the_fast_path_with_saturated_units():
    check_step("cpu", 70, 40, 64, scale=2.99)


@pytest.mark.parametrize("scale", [3.5, 30.0])
def test_steep_weights_are_not_clipped(scale):
    check_step("cpu", 11, 140, 200, scale=scale)
