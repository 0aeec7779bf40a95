import itertools

import numpy as np
import pytest
from scipy.special import expit

import numba_ebm as ebm
from numba_ebm.backends.interface import Layout
from numba_ebm.data import as_samples
from numba_ebm.terms.information import Information
from numba_ebm.terms.search import Scores
from numba_ebm.training.model import to_energy
from tests import reference
from tests.builders import random_pairwise, random_spins


def refined(spins, **options):
    return ebm.refine(ebm.fit(spins, "pairwise"), spins, seed=0, **options)


def test_triplets_are_named_and_the_result_saves_and_samples(tmp_path):
    truth = ebm.random_generator(16, 1.0, seed=21)
    spins, terms = ebm.sample(truth, 10_000, seed=0), truth.interactions.terms
    result = ebm.refine(ebm.fit(spins, seed=0), spins, seed=0)
    assert (
        {sites for sites, value in terms.items() if abs(value) > 0.2}
        <= result.interactions.keys()
        <= terms.keys()
    )
    for sites, value in result.interactions.items():
        assert abs(value - terms[sites]) < 4 * result.interaction_errors[sites]
    result.save(tmp_path / "model.npz")
    loaded = ebm.load(tmp_path / "model.npz")
    assert (loaded.interactions, loaded.interaction_errors) == (
        result.interactions,
        result.interaction_errors,
    )
    assert loaded.validation == result.validation
    np.testing.assert_array_equal(loaded.standard_errors, result.standard_errors)
    np.testing.assert_array_equal(
        ebm.sample(loaded.energy, 9, seed=0), ebm.sample(result.energy, 9, seed=0)
    )


def test_a_high_order_term_is_found_unless_max_order_bars_it():
    truth = random_pairwise(24) + ebm.Interactions(24, {(1, 4, 9, 13, 17, 22): 0.6})
    spins = ebm.sample(truth, 8000, seed=0)
    assert list(refined(spins).interactions) == [(1, 4, 9, 13, 17, 22)]
    assert {len(sites) for sites in refined(spins, max_order=3).interactions} <= {3}


def test_pairwise_data_gets_no_terms():
    runs = [refined(ebm.sample(random_pairwise(10, seed), 3000, seed=seed)) for seed in range(20)]
    assert sum(bool(run.interactions) for run in runs) <= 1


@pytest.mark.parametrize(("n_samples", "block"), [(40, 1), (2000, 100)])
def test_few_independent_pieces_give_no_terms(n_samples, block):
    runs = [refined(random_spins(n_samples, 10, seed), block=block) for seed in range(15)]
    assert sum(bool(run.interactions) for run in runs) <= 1


def test_scores_match_their_definition():
    model = random_pairwise(7)
    spins = ebm.sample(model + ebm.Interactions(7, {(0, 2, 3, 6): 0.3}), 6000, seed=0)
    slopes, centred = expit(-reference.flip_energies(model, spins)), spins - spins.mean(axis=0)
    scores = Scores(model, as_samples(spins), np.zeros(8), np.random.default_rng(0))

    def z(shares):
        return abs(shares.sum()) / np.linalg.norm(shares)

    exact = scores.triplets(100)
    for sites in itertools.combinations(range(7), 3):
        parts = (
            slopes[:, i] * spins[:, i] * centred[:, [j for j in sites if j != i]].prod(axis=1)
            for i in sites
        )
        assert exact[sites] == pytest.approx(z(sum(parts)), abs=1e-3)
    ((best, margin),) = scores.best_neighbours([(0, 2, 3, 5)], 0)
    assert best == (0, 2, 3, 6)
    assert margin == pytest.approx(
        z(spins[:, best].prod(axis=1) * slopes[:, best].sum(axis=1)), rel=0.1
    )


def test_the_sandwich_matches_finite_differences():
    layout, rng = (
        Layout(4, 0, True, True, terms=((0, 1, 3), (0, 1, 2, 3))),
        np.random.default_rng(0),
    )
    point = rng.normal(0, 0.3, layout.size)
    spins = ebm.sample(to_energy(layout, point), 300, seed=0)
    hessian = reference.finite_differences(
        lambda x: reference.gradient(to_energy(layout, x), spins, np.ones(300)), point
    )
    gradients = np.array(
        [reference.gradient(to_energy(layout, point), row[None], np.ones(1)) for row in spins]
    )
    expected = np.linalg.norm(np.linalg.solve(hessian, gradients.T), axis=1) / np.sqrt(300 * 299)
    information = Information(as_samples(spins), layout, point, layout.vector())
    np.testing.assert_allclose(information.standard_errors(), expected, rtol=1e-3)
    np.testing.assert_allclose(
        information.term_sandwich()[1].diagonal() ** 0.5, expected[-2:], rtol=0.05
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": np.eye(5)}, "4 binary variables"),
        ({"max_order": 2}, "max_order"),
        ({"block": 100}, "at least 20 blocks"),
        ({"false_discovery_rate": 5}, "below 1"),
    ],
)
def test_bad_arguments_are_named(options, message):
    spins = ebm.sample(random_pairwise(4), 300, seed=0)
    with pytest.raises(ValueError, match=message):
        ebm.refine(ebm.fit(spins, "pairwise"), **{"data": spins} | options)
