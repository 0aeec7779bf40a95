import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numba_ebm as ebm
from numba_ebm.backends import cpu
from numba_ebm.data import as_samples
from numba_ebm.training.model import to_categorical_energy
from numba_ebm.training.objective import Objective, Penalty
from tests.builders import random_pairwise, seeds
from tests.categorical import reference


def labelled(codes, q):
    return ebm.Categorical(codes, tuple(map(str, range(q))), tuple(map(str, range(codes.shape[1]))))


@given(
    st.integers(2, 7),
    st.integers(2, 22),
    st.sampled_from([0, 3, 19]),
    st.sampled_from([0.5, 8.0]),
    seeds,
)
def test_energies_loss_and_gradient(n_sites, q, hidden, scale, seed):
    layout, point, model = reference.random_model(n_sites, q, hidden, scale, seed)
    rng = np.random.default_rng(seed)
    codes, weights = rng.integers(-1, q, (9, n_sites)), rng.uniform(0.1, 2, 9)
    np.testing.assert_allclose(model(codes), reference.energy(model, codes), atol=1e-10)
    np.testing.assert_allclose(
        model.substitution_energies(codes), reference.substitutions(model, codes), atol=1e-10
    )

    codes[:, 0] = np.abs(codes[:, 0])  # a row without any letter would be dropped
    objective = Objective(
        cpu.BACKEND, as_samples(labelled(codes, q), weights), layout, point, None, Penalty(), rng
    )
    objective.evaluate(-point)  # nothing may be left over from an earlier step
    loss, _, gradient = objective.evaluate(point)
    assert loss == pytest.approx(reference.loss(model, codes, weights), rel=2e-5)
    assert loss == pytest.approx(ebm.pseudolikelihood_loss(model, codes, weights), rel=2e-5)
    for part in layout.split(np.arange(layout.size))[: 5 if hidden else 2]:
        move = np.zeros(layout.size)
        move[part] = rng.normal(0, 1e-6, len(part))
        ends = [
            reference.loss(to_categorical_energy(layout, point + s * move), codes, weights)
            for s in (1, -1)
        ]
        assert gradient @ move == pytest.approx((ends[0] - ends[1]) / 2, abs=1e-10, rel=1e-4)


@given(st.sampled_from([0.3, 5.0]), st.booleans(), seeds)
def test_blocks_and_fields_match_enumeration(scale, is_uniform, seed):
    model, sequences = (
        reference.random_model(4, 3, 5, scale, seed)[2],
        reference.all_sequences(4, 3),
    )
    f = np.full((4, 3), 1 / 3) if is_uniform else np.random.default_rng(seed).dirichlet([2] * 3, 4)
    weighted = -reference.energy(model, sequences) * f[np.arange(4), sequences].prod(axis=1)
    features = (sequences[..., None] == np.arange(3)) / f - 1
    blocks = (
        np.einsum("m,mia,mjb->ijab", weighted, features, features)
        * (1 - np.eye(4))[..., None, None]
    )
    given_f = None if is_uniform else f
    np.testing.assert_allclose(ebm.fourier.couplings(model, reference=given_f), blocks, atol=1e-9)
    np.testing.assert_allclose(
        ebm.fourier.fields(model, reference=given_f), np.tensordot(weighted, features, 1), atol=1e-9
    )


def test_samples_match_enumeration():
    model, sequences = reference.random_model(3, 3, 4, 1.0)[2], reference.all_sequences(3, 3)
    chances = np.exp(-reference.energy(model, sequences))
    expected = 40_000 * chances / chances.sum()
    seen = np.bincount(ebm.sample(model, 40_000, seed=0) @ [9, 3, 1], minlength=27)
    assert np.abs((seen - expected) / np.sqrt(expected)).max() < 4.5


def test_two_letters_give_the_binary_fit():
    spins = ebm.sample(random_pairwise(7), 800, seed=0)
    binary, potts = (
        ebm.fit(spins, "pairwise"),
        ebm.fit(ebm.Categorical.from_values(spins), "pairwise"),
    )
    np.testing.assert_allclose(potts.couplings[:, :, 1, 1], binary.couplings, atol=2e-4)
    np.testing.assert_allclose(potts.fields[:, 1], binary.fields, atol=2e-4)


def test_two_letters_give_the_binary_network():
    layout, _, model = reference.random_model(5, 2, 6)
    weights, biases, readout = model.network.weights, model.network.biases, model.network.readout
    binary = ebm.MLP(np.diff(weights)[..., 0] / 2, biases + weights.sum(axis=(1, 2)) / 2, readout)
    blocks, codes = ebm.fourier.couplings(model.network), reference.all_sequences(layout.n_spins, 2)
    np.testing.assert_allclose(blocks[:, :, 1, 1], ebm.fourier.couplings(binary), atol=1e-10)
    assert ebm.pseudolikelihood_loss(model.network, codes) == pytest.approx(
        ebm.pseudolikelihood_loss(binary, codes)
    )


def test_the_hybrid_sees_past_triplets(tmp_path):
    potts, sequences, rng = (
        reference.random_model(6, 3, 0)[2],
        reference.all_sequences(6, 3),
        np.random.default_rng(1),
    )
    energies = potts(sequences)
    for sites in ((0, 1, 2), (2, 3, 5), (1, 3, 4)):
        energies += np.cos(2 * np.pi * sequences[:, sites].sum(axis=1) / 3) * 1.2
    chances = np.exp(-energies)
    data = labelled(sequences[rng.choice(len(sequences), 8000, p=chances / chances.sum())], 3)
    hybrid, pairwise = ebm.fit(data, hidden=32, seed=0), ebm.fit(data, "pairwise")
    errors = [
        np.linalg.norm(r.couplings - ebm.fourier.couplings(potts)) for r in (hybrid, pairwise)
    ]
    assert errors[0] < 0.7 * errors[1]
    hybrid.save(tmp_path / "model.npz")
    np.testing.assert_array_equal(ebm.load(tmp_path / "model.npz").couplings, hybrid.couplings)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [((5, 3), {"device": "cuda"}, "needs binary data"), ((2, 4999), {}, "GB of memory")],
)
def test_refusals(shape, options, message):
    with pytest.raises(ValueError, match=message):
        ebm.fit(labelled(np.zeros(shape, int), 21), "pairwise", **options)
