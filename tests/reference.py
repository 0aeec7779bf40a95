"""Naive float64 twins of the package's computations, written straight from the definitions."""

import itertools

import numpy as np


def energy(model, spins):
    s = np.asarray(spins, float)
    pairwise, network = model.pairwise, model.network
    total = -s @ pairwise.fields - np.einsum("mi,ij,mj->m", s, np.triu(pairwise.couplings), s)
    total += np.tanh(s @ network.weights.T + network.biases) @ network.readout
    for sites, value in model.interactions.terms.items():
        total -= value * s[:, list(sites)].prod(axis=1)
    return total


def flipped(spins, site):
    copy = np.array(spins, float)
    copy[:, site] *= -1
    return copy


def flip_energies(model, spins):
    after = [energy(model, flipped(spins, site)) for site in range(model.n_spins)]
    return np.transpose(after) - energy(model, spins)[:, None]


def loss(model, spins, weights=None, screening=False):
    flips = flip_energies(model, spins)
    losses = np.exp(-flips / 2) if screening else np.logaddexp(0, -flips)
    return np.average(losses.sum(axis=1), weights=weights)


def gradient(model, spins, weights, screening=False):
    """Of the mean loss, by fields, pairs i < j, weights site by site, biases, readout and terms."""
    network, upper = model.network, np.triu_indices(model.n_spins, 1)

    def weighted_energy_gradient(s, factors):
        t = np.tanh(s @ network.weights.T + network.biases)
        by_z = factors[:, None] * network.readout * (1 - t**2)
        by_pair = -(factors * s.T @ s)[upper]
        parts = (-factors @ s, by_pair, (s.T @ by_z).ravel(), by_z.sum(axis=0), factors @ t)
        by_term = [-factors @ s[:, list(sites)].prod(axis=1) for sites in model.interactions.terms]
        return np.concatenate([*parts, by_term])

    flips = flip_energies(model, spins)
    slopes = -np.exp(-flips / 2) / 2 if screening else -np.exp(-np.logaddexp(0, flips))
    slopes *= weights[:, None] / weights.sum()
    total = -weighted_energy_gradient(np.array(spins, float), slopes.sum(axis=1))
    for site in range(model.n_spins):
        total += weighted_energy_gradient(flipped(spins, site), slopes[:, site])
    return total


def finite_differences(function, point, step=1e-6):
    moves = step * np.eye(len(point))
    return np.array([function(point + move) - function(point - move) for move in moves]) / step / 2


def all_states(n_spins):
    return np.array(list(itertools.product([-1, 1], repeat=n_spins)))


def probabilities(model):
    energies = energy(model, all_states(model.n_spins))
    weights = np.exp(energies.min() - energies)
    return weights / weights.sum()


def coefficient(model, sites, means):
    """Minus the energy's projection on Π (s - m), under independent spins of means m."""
    states, sites = all_states(model.n_spins), list(sites)
    chances = ((1 + states * means) / 2).prod(axis=1)
    features = ((states - means) / (1 - means**2))[:, sites].prod(axis=1)
    return -(chances * features) @ energy(model, states)


def largest_moment_z(model, spins):
    """The worst disagreement with enumeration, in standard errors, of the moments to order 3."""
    states, chances = all_states(model.n_spins), probabilities(model)
    worst = 0.0
    for order in (1, 2, 3):
        for sites in map(list, itertools.combinations(range(model.n_spins), order)):
            exact = chances @ states[:, sites].prod(axis=1)
            error = np.sqrt((1 - exact**2 + 10 / len(spins)) / len(spins))
            worst = max(worst, abs(spins[:, sites].prod(axis=1).mean() - exact) / error)
    return worst
