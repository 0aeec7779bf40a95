import numpy as np
import pytest

from numba_ebm.data import as_samples, as_spins
from tests.builders import random_spins

SPINS = random_spins(30, 4)


@pytest.mark.parametrize(
    "coded", [SPINS > 0, (SPINS + 1) // 2, SPINS * 1.0, SPINS.tolist(), np.asfortranarray(SPINS)]
)
def test_codings_agree(coded):
    np.testing.assert_array_equal(as_spins(coded), SPINS)


def test_coded_spins_are_not_copied():
    assert np.shares_memory(as_spins(SPINS), SPINS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, -1], r"shape \(M, N\)"),
        ([[1, 0], [0.5, 1]], "row 1, column 0 holds 0.5"),
        ([[1, 0], [-1, 1]], "other entries are -1"),
        ([[1, 0], [1]], "equal length"),
    ],
)
def test_bad_spins_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        as_spins(data)


@pytest.mark.parametrize("weights", [np.ones(3), -np.ones(30), np.zeros(30), np.full(30, np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        as_samples(SPINS, weights)
