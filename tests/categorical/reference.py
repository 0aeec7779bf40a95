"""Naive float64 twins of the categorical computations."""

import itertools

import numpy as np
from scipy.special import logsumexp

from numba_ebm.backends.interface import Layout
from numba_ebm.training.model import to_categorical_energy


def random_model(n_sites, q, hidden, scale=0.5, seed=0):
    layout = Layout(n_sites, hidden, True, True, letters=q)
    vector = (
        np.random.default_rng(seed).normal(0, 0.4, layout.size).astype(np.float32).astype(float)
    )
    layout.split(vector).weights[:] *= scale / 0.4
    return layout, vector, to_categorical_energy(layout, vector)


def energy(model, codes):
    x = (codes[..., None] == np.arange(model.shape[1])).astype(float)
    pairwise, network = model.pairwise, model.network
    pairs = np.einsum("mia,ijab,mjb->m", x, pairwise.couplings, x, optimize=True) / 2
    z = np.einsum("mia,hia->mh", x, network.weights) + network.biases
    return np.tanh(z) @ network.readout - np.einsum("mia,ia->m", x, pairwise.fields) - pairs


def substitutions(model, codes):
    (n_sites, q), columns = model.shape, np.arange(model.shape[0])
    after = [np.where(columns == site, letter, codes) for site in columns for letter in range(q)]
    energies = energy(model, np.concatenate(after)).reshape(n_sites, q, -1).transpose(2, 0, 1)
    return energies - energy(model, codes)[:, None, None]


def loss(model, codes, weights):
    by_site = logsumexp(-substitutions(model, codes), axis=2) * (codes >= 0)
    return np.average(by_site.sum(axis=1), weights=weights)


def all_sequences(n_sites, q):
    return np.array(list(itertools.product(range(q), repeat=n_sites)))
