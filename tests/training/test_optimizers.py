import numpy as np
import pytest
import scipy.optimize

import numba_ebm as ebm
from numba_ebm.backends.interface import Layout
from numba_ebm.training.model import initial_parameters, to_energy
from tests import reference
from tests.builders import random_energy

SPINS = ebm.sample(random_energy(6), 400, seed=0)
WEIGHTS = np.random.default_rng(0).random(400)
HYBRID = Layout(6, 4, True, True)


def reference_gradient(layout, vector, l2):
    penalty = 2 * l2 * vector
    layout.split(penalty).fields[:] = layout.split(penalty).biases[:] = 0
    return reference.gradient(to_energy(layout, vector), SPINS, WEIGHTS) + penalty


def assert_same_energy(actual, expected, tolerance):
    np.testing.assert_allclose(actual(SPINS), expected(SPINS), atol=tolerance)


def test_sgd_is_plain_descent():
    vector = initial_parameters(HYBRID, np.random.default_rng(3)).astype(float)
    for _ in range(5):
        vector -= 0.1 * reference_gradient(HYBRID, vector, l2=0.05)
    optimizer = ebm.SGD(0.1, 400, 5)
    result = ebm.fit(SPINS, hidden=4, optimizer=optimizer, l2=0.05, weights=WEIGHTS, seed=3)
    assert_same_energy(result.energy, to_energy(HYBRID, vector), 1e-5)


def test_adam_follows_its_textbook_form():
    vector = initial_parameters(HYBRID, np.random.default_rng(3)).astype(float)
    mean = square = 0
    for step in range(1, 7):
        gradient = reference_gradient(HYBRID, vector, l2=0)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        rate = 0.05 * np.cos(np.pi * (step - 1) / 12) ** 2
        vector -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    result = ebm.fit(SPINS, hidden=4, optimizer=ebm.Adam(0.05, 400, 6), weights=WEIGHTS, seed=3)
    assert_same_energy(result.energy, to_energy(HYBRID, vector), 2e-4)


@pytest.mark.parametrize("l2", [0, 0.1])
def test_the_pairwise_default_reaches_the_optimum(l2):
    layout = Layout(6, 0, True, True)
    optimum = scipy.optimize.root(
        lambda v: reference_gradient(layout, v, l2), np.zeros(layout.size)
    )
    result = ebm.fit(SPINS, "pairwise", l2=l2, weights=WEIGHTS)
    assert result.converged
    assert_same_energy(result.energy, to_energy(layout, optimum.x), 1e-3)


def test_stopping_short_of_convergence_warns():
    with pytest.warns(ebm.ConvergenceWarning):
        result = ebm.fit(SPINS, "pairwise", optimizer=ebm.LBFGS(epochs=2))
    assert result.converged is False


@pytest.mark.parametrize("model", ["hybrid", "pairwise"])
@pytest.mark.parametrize("rate", [50.0, 1e30])
def test_divergence_is_reported(model, rate):
    with pytest.raises(ebm.DivergenceError, match="lower the learning rate"):
        ebm.fit(SPINS, model, hidden=4, optimizer=ebm.SGD(rate, 64, 3), seed=0)


@pytest.mark.parametrize(
    "settings",
    [{"learning_rate": 0}, {"learning_rate": np.nan}, {"batch_size": 2.5}, {"epochs": 0}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        ebm.SGD(**settings)
