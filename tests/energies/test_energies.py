import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numba_ebm as ebm
from tests import reference
from tests.builders import random_energy, random_spins, seeds


def test_signs_by_hand():
    pairwise = ebm.Pairwise([[0, 2, 0], [2, 0, 0], [0, 0, 0]], [0.5, 0, 0])
    energy = pairwise + ebm.Interactions(3, {(0, 1, 2): 0.25})
    assert energy([[1, 1, -1]]) == pytest.approx([-2.25])
    assert energy.flip_energies([[1, 1, -1]])[0] == pytest.approx([4.5, 3.5, -0.5])


@given(st.integers(1, 12), st.integers(0, 9), st.sampled_from([0.1, 3, 40, 1e3]), seeds)
def test_energies_flips_and_loss_match_the_definitions(n_spins, hidden, scale, seed):
    energy, spins = random_energy(n_spins, hidden, scale, seed), random_spins(20, n_spins, seed)
    np.testing.assert_allclose(energy(spins), reference.energy(energy, spins), atol=1e-10)
    expected = reference.flip_energies(energy, spins)
    np.testing.assert_allclose(energy.flip_energies(spins), expected, atol=1e-10)
    assert ebm.pseudolikelihood_loss(energy, spins) == pytest.approx(reference.loss(energy, spins))


@given(seeds)
def test_arithmetic(seed):
    a, b, spins = random_energy(5, seed=seed), random_energy(5, seed=seed + 1), random_spins(9, 5)
    np.testing.assert_allclose((np.float64(2) * a - b)(spins), 2 * a(spins) - b(spins), atol=1e-12)


def test_energies_are_immutable_copies_even_after_pickling():
    fields = np.ones(2)
    energy = pickle.loads(pickle.dumps(ebm.Pairwise(np.zeros((2, 2)), fields)))
    fields[0] = 5
    assert energy.fields.tolist() == [1, 1]
    with pytest.raises(ValueError, match="read-only"):
        energy.fields[0] = 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ebm.Pairwise([[0, 1], [2, 0]]), r"symmetric, but J\[0, 1\]"),
        (lambda: ebm.Pairwise(np.eye(2)), "zero diagonal"),
        (lambda: ebm.Pairwise(np.zeros((2, 3))), "square"),
        (lambda: ebm.Pairwise(np.zeros((2, 2)), [1]), "fields must have shape"),
        (lambda: ebm.Pairwise([[0, np.nan], [np.nan, 0]]), "finite"),
        (lambda: ebm.MLP(np.zeros((3, 2)), np.zeros(2), np.zeros(3)), "biases must have shape"),
        (lambda: ebm.Interactions(3, {(0, 3): 1}), "range 0 to 2"),
        (lambda: ebm.Interactions(3, {(1, 1): 1}), "repeats"),
        (lambda: ebm.Interactions(3, {(0, 1): 1, (1, 0): 2}), "twice"),
        (lambda: random_energy(3) + random_energy(4), "3 and 4 spins"),
        (lambda: random_energy(3)(np.ones((2, 4))), "4 columns"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
