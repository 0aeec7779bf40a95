"""The fit of a network that needs no tuning.

An L1 penalty on the first layer lets each hidden unit settle on a few spins. It starts weak and
grows, because a strong one silences the units before they have found anything, and a silent unit
has no gradient to bring it back.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numba_ebm.backends.interface import Layout
from numba_ebm.data import Samples
from numba_ebm.data.faults import warn_of_faults
from numba_ebm.inference.validation import Validation, mean_and_error, sample_losses
from numba_ebm.kernels.arrays import Array
from numba_ebm.threads import single_threaded_blas
from numba_ebm.training.lbfgs import default_lbfgs
from numba_ebm.training.loop import Training
from numba_ebm.training.model import initial_parameters, pair_matrix, starting_point
from numba_ebm.training.objective import Penalty
from numba_ebm.training.optimizers import Adam

# In units of 1/sqrt(M), which is how the noise in a gradient scales.
_STRENGTHS = (0.02, 0.1, 0.25, 0.6)
_ALIGNMENT_SHARES = (0.25, 0.5)
_LEARNING_RATE = 0.02
_STEPS_PER_STAGE = 1400
_SETTLED_SHARE = 0.02  # of the network's gain
_MODES = 8
_MODE_NORM = 2.5  # of a unit's weights: well past the range in which tanh is linear
_MODE_SHARE = 0.375  # of the units
_POWER_ITERATIONS = 50


class _Network(NamedTuple):
    layout: Layout
    parameters: Array
    loss: float


def _without_silent_units(network: _Network) -> _Network:
    """A unit without weights adds a constant to the energy, and only costs time."""
    layout, parts = network.layout, network.layout.split(network.parameters)
    weights = parts.weights.reshape(-1, layout.hidden)
    is_alive = np.abs(weights).max(axis=0) > 0
    is_alive[0] |= not is_alive.any()
    smaller = replace(layout, hidden=int(is_alive.sum()))
    alive = parts._replace(
        weights=weights[:, is_alive].ravel(),
        biases=parts.biases[is_alive],
        readout=parts.readout[is_alive],
    )
    return _Network(smaller, np.concatenate(alive), network.loss)


def _first_network(
    layout: Layout, pairwise: Layout, warm: Array, samples: Samples, rng: np.random.Generator
) -> _Network:
    """The pairwise fit, and random units, of which some lie along its couplings' leading modes.

    An input that many spins share leaves such a mode. Small random units seldom find it, because
    the couplings have already taken the part of it that would draw them there.
    """
    parameters = initial_parameters(layout, rng)
    if layout.has_pairs:
        parameters[: len(warm)] = warm
    if not layout.letters:
        couplings = pair_matrix(pairwise.split(warm).couplings, layout.n_spins)
        modes = rng.normal(size=(layout.n_spins, _MODES))
        for _ in range(_POWER_ITERATIONS):
            modes = np.linalg.qr(couplings @ modes).Q
        count, parts = int(_MODE_SHARE * layout.hidden), layout.split(parameters)
        weights = _MODE_NORM * modes[:, np.arange(count) % modes.shape[1]]
        parts.weights.reshape(-1, layout.hidden)[:, :count] = weights
        parts.biases[:count] = rng.normal(-samples.mean_spins @ weights)
    return _Network(layout, parameters, math.inf)


def _stage_optimizer(samples: Samples, is_alignment: bool) -> Adam:
    if is_alignment:  # every step passes over millions of couplings, so there are fewer
        return Adam(_LEARNING_RATE, 512, 25)
    rows = len(samples.spins)
    batch_size = min(max(32 * round(rows / 3000), 64), 1024)
    epochs = min(max(round(_STEPS_PER_STAGE * batch_size / rows), 8), 100)
    return Adam(_LEARNING_RATE, batch_size, epochs)


def _path(samples: Samples, penalty: Penalty, is_alignment: bool) -> list[tuple[float, Penalty]]:
    """The strengths to try on the network's weights, from weak to strong."""
    if is_alignment:  # no unit survives an L1 penalty there, nor the couplings' full L2
        return [(penalty.l2 * s, penalty._replace(network_share=s)) for s in _ALIGNMENT_SHARES]
    strengths = np.divide(_STRENGTHS, math.sqrt(samples.size)).tolist()
    return [(strength, penalty._replace(weights_l1=strength)) for strength in strengths]


def fit_network(
    training: Training, samples: Samples, layout: Layout, penalty: Penalty
) -> Validation:
    """Leave ``training`` at the best network, or at the pairwise model if that is as good.

    A network alone, or one on an alignment, is only ever fitted on request, and so is kept.
    """
    rng, pairwise = training.rng, replace(layout, hidden=0, has_pairs=True)
    is_alignment, pairwise_penalty = (
        samples.families is not None,
        penalty._replace(network_pairs=0.0),
    )
    kept, held_out = next(samples.folds(10 if samples.size >= 5000 else 5, rng))
    warn_of_faults([kept], "training split", samples)
    start, lbfgs = starting_point(pairwise, kept, rng), default_lbfgs(layout)
    warm = training.run("pairwise", kept, pairwise, start, lbfgs, pairwise_penalty)
    baseline = sample_losses(training.objective.energy(), held_out, rng)

    def train(stage: str, part: Samples, start: _Network, penalty: Penalty) -> _Network:
        end = training.run(stage, part, *start[:2], _stage_optimizer(part, is_alignment), penalty)
        return _without_silent_units(_Network(start.layout, end, training.history["loss"][-1]))

    with single_threaded_blas():
        network, kept = _first_network(layout, pairwise, warm, kept, rng), kept.spread()
    path, ends, losses, means = _path(samples, penalty, is_alignment), [], [], []
    for strength, stage_penalty in path:
        network = train(f"network, penalty {strength:.2g}", kept, network, stage_penalty)
        ends.append(network)
        losses.append(sample_losses(training.objective.energy(), held_out, rng))
        means.append(mean_and_error(losses[-1], held_out)[0])
        rise, error = mean_and_error(losses[-1] - losses[np.argmin(means)], held_out)
        if rise > 3 * error:
            break

    best = int(np.argmin(means))
    gain, error = mean_and_error(baseline - losses[best], held_out)
    strengths = [strength for strength, _ in path[: len(means)]]
    validation = Validation(means[best] + gain, means[best], error, strengths, means)
    if layout.has_pairs and not (validation.network_helps or is_alignment):
        training.run("pairwise, all samples", samples, pairwise, warm, lbfgs, pairwise_penalty)
        return validation
    network, everything = ends[best], samples.spread()
    for _ in range(2):
        before = network.loss
        network = train("network, all samples", everything, network, path[best][1])
        training.converged = bool(before - network.loss <= max(error, _SETTLED_SHARE * abs(gain)))
        if training.converged:
            break
    return validation
