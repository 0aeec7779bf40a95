import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from numba_ebm.data import as_samples
from tests.builders import random_spins, seeds

SPINS = random_spins(30, 4)
UPS = SPINS > 0


@pytest.mark.parametrize(
    "coded",
    [
        *(UPS, UPS * 1, UPS + 1, SPINS * 1.0, SPINS.tolist(), np.asfortranarray(SPINS)),
        *(
            np.where(UPS, "Yes", " NO"),
            scipy.sparse.coo_array(UPS * 1.0),
            scipy.sparse.csc_matrix(UPS),
        ),
        pd.DataFrame(
            {
                "a": UPS[:, 0],
                "b": UPS[:, 1] * 1.0,
                "c": np.where(UPS[:, 2], "y", "n"),
                "d": UPS[:, 3] * 1,
            }
        ),
    ],
)
def test_codings_agree(coded):
    np.testing.assert_array_equal(as_samples(coded).spins, SPINS)


@pytest.mark.parametrize(
    "data",
    [
        [[1, np.nan], [0, 1]],
        [[True, None], [False, True]],
        pd.DataFrame([[1, pd.NA], [0, 1]], dtype="Int8"),
        np.ma.masked_equal([[1, 9], [0, 1]], 9),
    ],
)
def test_ways_to_be_missing(data):
    assert as_samples(data).spins.tolist() == [[1, 0], [-1, 1]]


def test_coded_spins_are_not_copied():
    assert np.shares_memory(as_samples(SPINS).spins, SPINS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, -1], r"shape \(M, N\)"),
        ([[1, 0], [0.5, 1]], "column '0', row 1 holds 0.5"),
        ([[1, 0], [-1, 1], [-1, -1]], "row 0 holds 0, a third value.*missing value is NaN"),
        ([[1, 0], [1]], "equal length"),
        (pd.DataFrame({"sex": ["male", "female"], "b": [0, 1]}), "'sex' holds labels"),
    ],
)
def test_bad_spins_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        as_samples(data)


@pytest.mark.parametrize("weights", [np.ones(3), -np.ones(30), np.zeros(30), np.full(30, np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        as_samples(SPINS, weights)


@given(seeds, st.integers(1, 10**6))
def test_merging_spreading_and_folding_keep_every_observation(seed, most):
    rng = np.random.default_rng(seed)
    samples = as_samples(SPINS, rng.integers(1, most + 1, 30))
    for same in (samples.merged(), samples.spread()):
        np.testing.assert_allclose(same.mean_spins, samples.mean_spins, atol=1e-12)
        assert same.size == pytest.approx(samples.counts.sum())
    held_out = [part for _, part in samples.folds(5, rng)]
    np.testing.assert_array_equal(
        sum(part.counts @ part.spins for part in held_out), samples.counts @ SPINS
    )


def test_blocks_stay_whole():
    numbered = np.repeat(np.eye(10), 3, axis=0)
    samples, rng = as_samples(numbered, block=3), np.random.default_rng(0)
    for kept, held_out in samples.folds(5, rng):
        assert not {*kept.spins.argmax(axis=1)} & {*held_out.spins.argmax(axis=1)}
    assert np.ptp(samples.resampled(rng).weights.reshape(-1, 3), axis=1).max() == 0
