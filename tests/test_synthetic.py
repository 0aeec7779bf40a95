import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numba_ebm as ebm
from tests.builders import seeds


@given(st.integers(10, 40), st.floats(0.1, 2), st.sampled_from([(3, 3), (3, 10)]), seeds)
def test_generator_has_n_terms_at_strength_gamma(n_spins, gamma, orders, seed):
    truth = ebm.random_generator(n_spins, gamma, orders, seed)
    terms = truth.interactions.terms
    assert len(terms) == n_spins
    assert all(orders[0] <= len(sites) <= orders[1] for sites in terms)
    strength = sum(value**2 for value in terms.values())
    assert strength == pytest.approx(gamma * np.sum(truth.pairwise.couplings**2) / 2)
    assert not truth.pairwise.fields.any()


def test_couplings_have_variance_one_over_n():
    couplings = ebm.random_generator(200, 0, seed=0).couplings
    assert couplings[np.triu_indices(200, 1)].var() == pytest.approx(1 / 200, rel=0.05)


def test_too_few_spins_are_refused():
    with pytest.raises(ValueError, match="too few"):
        ebm.random_generator(3)


def test_reconstruction_error():
    true = np.array([[0, 3, 4], [3, 0, 0], [4, 0, 0]])
    assert ebm.reconstruction_error(true + (true == 3), true) == pytest.approx(0.2)
    with pytest.raises(ValueError, match="all zero"):
        ebm.reconstruction_error(true, 0 * true)
