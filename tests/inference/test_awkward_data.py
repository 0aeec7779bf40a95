import numpy as np
import pandas as pd
import pytest

import numba_ebm as ebm
from tests import reference
from tests.builders import random_pairwise


def with_gaps(spins, share, seed=0):
    return np.where(np.random.default_rng(seed).random(spins.shape) < share, np.nan, spins)


@pytest.mark.parametrize("seed", [0, 1])
def test_missing_cells_cost_little(seed):
    truth = random_pairwise(16, seed)
    spins = ebm.sample(truth, 10_000, seed=seed)
    whole, gappy = (ebm.fit(data, "pairwise", seed=0) for data in (spins, with_gaps(spins, 0.15)))
    errors = [ebm.reconstruction_error(fit.couplings, truth.couplings) for fit in (whole, gappy)]
    assert errors[1] < 1.5 * errors[0]


def test_triplets_are_found_through_the_gaps():
    truth = ebm.random_generator(10, 1.0, seed=2)
    data = with_gaps(ebm.sample(truth, 6000, seed=0), 0.05)
    hybrid = ebm.fit(data, hidden=32, seed=0)
    refined = ebm.refine(hybrid, data, seed=0)
    assert hybrid.validation.network_helps
    assert len(refined.interactions.keys() & truth.interactions.terms) >= 7
    assert len(refined.interactions.keys() - truth.interactions.terms) <= 1
    assert ebm.reconstruction_error(refined.couplings, truth.pairwise.couplings) < 0.25


@pytest.mark.parametrize("options", [{}, {"model": "pairwise"}, {"model": "pairwise", "l1": "cv"}])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda t: 1, "constant or empty columns: 'odd'"),
        (lambda t: np.where(t.index == 7, 1, -1), "almost constant.*'odd'"),
        (lambda t: -t["b"], "duplicated.*'b' with 'odd'"),
        (lambda t: np.minimum(t["a"], t["b"]), "separated pairs.*'a' with 'odd'"),
    ],
)
def test_degenerate_columns_are_named_and_finite(column, message, options):
    table = pd.DataFrame(ebm.sample(random_pairwise(4), 300, seed=0), columns=list("abcd"))
    with pytest.warns(ebm.DataWarning) as caught:
        result = ebm.fit(table.assign(odd=column), hidden=8, seed=0, **options)
    assert pd.Series([str(warning.message) for warning in caught]).str.contains(message).any()
    assert np.abs(result.couplings).max() < 10


def test_a_pair_that_is_never_seen_together_is_unknown():
    spins = ebm.sample(random_pairwise(4), 12_000, seed=0).astype(float)
    spins[:6000, 0] = spins[6000:, 1] = np.nan
    with pytest.warns(ebm.DataWarning, match="never observed together: '0' with '1'"):
        result = ebm.fit(spins, "pairwise", seed=0)
    intervals = ebm.bootstrap(spins, "pairwise", n_resamples=2, jobs=1, seed=0)
    assert abs(result.couplings[0, 1]) < 0.01
    assert intervals.upper[0, 1] > 4 > intervals.upper[2, 3]


def test_a_column_that_several_others_determine_is_named():
    spins = ebm.sample(0.3 * random_pairwise(3), 400, seed=0)
    with pytest.warns(ebm.DataWarning, match="predict without error: '3'"):
        ebm.fit(np.column_stack([spins, np.sign(spins.sum(axis=1))]), "pairwise")


def test_a_fault_that_only_resamples_have_is_named():
    spins = ebm.sample(random_pairwise(3), 200, seed=0)
    spins[:, 2] = np.where(np.arange(200) < 2, 1, -1)
    with pytest.warns(ebm.DataWarning, match="one resample has constant or empty columns: '2'"):
        intervals = ebm.bootstrap(spins, "pairwise", n_resamples=30, jobs=1, seed=0)
    assert np.isfinite(intervals.upper).all()


@pytest.mark.parametrize("rule", ["ebic", "cv"])
def test_a_sparse_network_is_recovered(rule):
    chain = np.diag(np.resize([0.4, -0.3], 11), 1)
    spins = ebm.sample(ebm.Pairwise(chain + chain.T, np.full(12, 0.2)), 3000, seed=0)
    found = np.triu(ebm.fit(spins, "pairwise", l1=rule, seed=0).couplings) != 0
    assert found[chain != 0].all()
    assert found[chain == 0].sum() <= 4


def test_an_l1_fit_meets_its_optimality_conditions():
    spins = ebm.sample(
        random_pairwise(8) + ebm.Pairwise(np.zeros((8, 8)), np.full(8, -0.5)), 500, seed=0
    )
    result = ebm.fit(spins, "pairwise", l1=0.08, l2=0)
    fields, slopes = np.split(reference.gradient(result.energy, spins, np.ones(500)), [8])
    values = result.couplings[np.triu_indices(8, 1)]
    assert 0 < np.count_nonzero(values) < 28
    np.testing.assert_allclose(fields, 0, atol=1e-4)
    np.testing.assert_allclose(slopes[values != 0], -0.08 * np.sign(values[values != 0]), atol=1e-4)
    assert np.abs(slopes[values == 0]).max() <= 0.0801


def test_the_01_convention_gives_the_same_distribution():
    result, states = (
        ebm.fit(ebm.sample(random_pairwise(4), 500, seed=0), "pairwise"),
        reference.all_states(4),
    )
    x = (states + 1) / 2
    energies = -x @ result.fields_01 - np.einsum("mi,ij,mj->m", x, result.couplings_01, x) / 2
    assert np.ptp(energies - result.energy(states)) < 1e-12


def test_biased_data_points_to_the_couplings_around_it():
    truth = ebm.Pairwise(np.zeros((6, 6)), np.full(6, -0.7)) + ebm.Interactions(6, {(0, 1, 2): 0.3})
    spins = ebm.sample(truth, 20_000, seed=0)
    with pytest.warns(ebm.DataWarning, match="couplings_around_data"):
        result = ebm.refine(ebm.fit(spins, "pairwise"), spins, seed=0)
    assert result.couplings_around_data[0, 1] == pytest.approx(0.3 * spins[:, 2].mean(), abs=0.04)


def test_the_fit_check_shows_what_a_pairwise_model_misses():
    truth = ebm.random_generator(8, 1.0, seed=0)
    spins = ebm.sample(truth, 20_000, seed=0)
    pairwise = ebm.fit(spins, "pairwise")
    poor, good = (
        ebm.check_fit(r, spins, seed=0) for r in (pairwise, ebm.refine(pairwise, spins, seed=0))
    )
    np.testing.assert_allclose(
        good.correlations[0], np.cov(spins.T, bias=True)[np.triu_indices(8, 1)], atol=1e-4
    )
    np.testing.assert_allclose(good.activity[0], np.bincount((spins > 0).sum(axis=1)) / 20_000)
    assert np.ptp(good.triplets, axis=0).max() < 0.04 < 0.2 < np.ptp(poor.triplets, axis=0).max()
