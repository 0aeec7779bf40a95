"""Checks of the training step that every backend must pass."""

import numpy as np

from numba_ebm.backends import select_backend
from numba_ebm.backends.interface import Layout
from numba_ebm.data import as_samples
from numba_ebm.training.model import to_energy
from numba_ebm.training.objective import Objective, Penalty
from tests import reference
from tests.builders import random_spins


def random_parameters(layout, scale, rng):
    vector = rng.normal(0, layout.n_spins**-0.5, layout.size).astype(np.float32)
    parts = layout.split(vector)
    parts.weights[:] = rng.uniform(-scale, scale, len(parts.weights))
    parts.readout[:] = rng.normal(0, max(layout.hidden, 1) ** -0.5, layout.hidden)
    return vector.astype(float)


def check_step(
    device,
    n_spins,
    hidden,
    n_samples,
    scale=0.3,
    fields=True,
    pairs=True,
    screening=False,
    terms=(),
    seed=0,
):
    rng, layout = (
        np.random.default_rng(seed),
        Layout(n_spins, hidden, fields, pairs, screening, terms),
    )
    samples = as_samples(random_spins(n_samples, n_spins, seed), rng.uniform(0.1, 2, n_samples))
    parameters = random_parameters(layout, scale, rng)
    objective = Objective(select_backend(device), samples, layout, parameters, None, Penalty(), rng)
    objective.evaluate(-parameters)  # nothing may be left over from an earlier step
    loss, _, gradient = objective.evaluate(parameters)

    model, data = to_energy(layout, parameters), (samples.spins, samples.weights, screening)
    expected = reference.gradient(model, *data)
    whole = Layout(n_spins, hidden, True, True, terms=terms).split(expected)
    np.testing.assert_allclose(loss, reference.loss(model, *data), 1e-5)
    for ours, theirs in zip(layout.split(gradient), whole, strict=True):
        if len(ours):
            np.testing.assert_allclose(
                ours, theirs, rtol=0, atol=2e-4 * np.abs(theirs).max() + 2e-6
            )
