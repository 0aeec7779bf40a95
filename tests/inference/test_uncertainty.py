import numpy as np
import pytest

import numba_ebm as ebm
from numba_ebm.inference import uncertainty
from tests.builders import random_pairwise

TRUTH = random_pairwise(14, seed=3)
SPINS = ebm.sample(TRUTH, 4000, seed=0)
PAIRS = np.triu_indices(14, 1)


def errors(data=SPINS, **options):
    return ebm.fit(data, "pairwise", standard_errors=True, seed=0, **options).standard_errors[PAIRS]


@pytest.mark.parametrize("objective", ["pseudolikelihood", "screening"])
def test_intervals_cover_the_truth(objective):
    z = []
    for seed in range(12):
        spins = ebm.sample(TRUTH, 4000, seed=seed)
        result = ebm.fit(spins, "pairwise", objective=objective, standard_errors=True)
        z.append((result.couplings - TRUTH.couplings)[PAIRS] / result.standard_errors[PAIRS])
    assert 0.92 < np.mean(np.abs(z) < 1.96) < 0.975


def test_refits_agree_with_the_dense_sandwich(monkeypatch):
    dense = errors()
    monkeypatch.setattr(uncertainty, "_MOST_DENSE_PARAMETERS", 0)
    ratios = errors() / dense
    assert ratios.mean() == pytest.approx(1, abs=0.06)
    assert ratios.std() < 0.16


def test_counts_and_blocks_tell_how_much_data_there_is():
    single, fourfold = errors(), np.repeat(SPINS, 4, axis=0)
    np.testing.assert_allclose(errors(weights=np.full(4000, 4)), single / 2, rtol=0.01)
    np.testing.assert_allclose(errors(weights=np.full(4000, 0.3)), single, rtol=0.01)
    np.testing.assert_allclose(errors(fourfold, block=4), single, rtol=0.01)


def test_the_bootstrap_agrees_with_the_sandwich_on_any_number_of_jobs():
    one, two = (
        ebm.bootstrap(SPINS, "pairwise", n_resamples=60, jobs=jobs, seed=0) for jobs in (1, 2)
    )
    np.testing.assert_allclose(one.lower, two.lower, atol=1e-3)
    assert (one.standard_errors[PAIRS] / errors()).mean() == pytest.approx(1, abs=0.07)
    assert ((one.lower < TRUTH.couplings) & (TRUTH.couplings < one.upper))[PAIRS].mean() > 0.85


def test_the_block_bootstrap_is_not_fooled_by_repeats():
    fourfold = np.repeat(SPINS, 4, axis=0)
    intervals = ebm.bootstrap(fourfold, "pairwise", n_resamples=30, block=4, jobs=1, seed=0)
    assert (intervals.standard_errors[PAIRS] / errors()).mean() == pytest.approx(1, abs=0.1)
