"""One SGD step of the hybrid model in JAX and PyTorch.

A peer is built from a starting energy and a batch. Calling it takes a number of steps, waits for
them, and returns the parameters (fields, upper couplings, weights, biases, readout).
"""

from collections.abc import Callable

import numpy as np

import numba_ebm as ebm

Peer = Callable[[int], list]


def parameters_of(energy: ebm.Energy) -> list[np.ndarray]:
    pairwise, network = energy.pairwise, energy.network
    upper = np.triu(pairwise.couplings)
    parts = (pairwise.fields, upper, network.weights, network.biases, network.readout)
    return [part.astype(np.float32) for part in parts]


def _rank_one_flips(xp, parameters, spins, sum_units):
    """All flip energies from one forward pass. ``xp`` is ``jax.numpy`` or ``torch``."""
    fields, couplings, weights, biases, readout = parameters
    upper = xp.triu(couplings, 1)
    z = spins @ weights.T + biases
    flipped = xp.tanh(z[:, None, :] - 2 * spins[:, :, None] * weights.T)
    network = sum_units(flipped, readout) - (xp.tanh(z) @ readout)[:, None]
    return 2 * spins * (fields + spins @ (upper + upper.T)) + network


# Compilers fuse these two ways of writing the same sum differently, so both are tried.
UNIT_SUMS = {"product": lambda a, v: a @ v, "reduction": lambda a, v: (a * v).sum(-1)}


def jax_peer(start: ebm.Energy, batch: np.ndarray, rate: float, form: str, chunks: int) -> Peer:
    """``jax.jit`` with the rank-one update. Scanning over chunks keeps temporaries in cache."""
    import jax
    import jax.numpy as jnp

    def summed_loss(parameters, spins):
        return jax.nn.softplus(-_rank_one_flips(jnp, parameters, spins, UNIT_SUMS[form])).sum()

    def step(parameters, chunked):
        def add_gradient(total, spins):
            return jax.tree.map(jnp.add, total, jax.grad(summed_loss)(parameters, spins)), None

        gradient, _ = jax.lax.scan(add_gradient, jax.tree.map(jnp.zeros_like, parameters), chunked)
        return jax.tree.map(lambda p, g: p - rate / len(batch) * g, parameters, gradient)

    compiled = jax.jit(step)
    first = [jnp.asarray(part) for part in parameters_of(start)]
    chunked = jnp.asarray(batch.reshape(chunks, -1, batch.shape[1]), jnp.float32)

    def run(steps: int) -> list:
        parameters = first
        with jax.default_matmul_precision("float32"):
            for _ in range(steps):
                parameters = compiled(parameters, chunked)
        return [np.asarray(part) for part in parameters]

    return run


def _torch_peer(loss, start: ebm.Energy, batch: np.ndarray, rate: float, device: str) -> Peer:
    import torch

    first = [torch.tensor(part, device=device) for part in parameters_of(start)]
    spins = torch.tensor(batch, dtype=torch.float32, device=device)
    parameters = [part.clone().requires_grad_() for part in first]
    optimizer = torch.optim.SGD(parameters, lr=rate, fused=True)

    def run(steps: int) -> list:
        with torch.no_grad():
            for part, value in zip(parameters, first, strict=True):
                part.copy_(value)
        for _ in range(steps):
            optimizer.zero_grad()
            loss(parameters, spins).backward()
            optimizer.step()
        return [part.detach().cpu().numpy().copy() for part in parameters]

    return run


def torch_passes_peer(start: ebm.Energy, batch: np.ndarray, rate: float) -> Peer:
    """The paper's way: one forward pass of the network for each flipped spin."""
    import torch
    from torch.nn.functional import linear, softplus

    masks = 1 - 2 * torch.eye(batch.shape[1])

    def loss(parameters, spins):
        fields, couplings, weights, biases, readout = parameters
        upper = torch.triu(couplings, 1)

        def network(configurations):
            return torch.tanh(linear(configurations, weights, biases)) @ readout

        flipped = torch.stack([network(spins * mask) for mask in masks], dim=1)
        pairwise = 2 * spins * (fields + spins @ (upper + upper.T))
        return softplus(network(spins)[:, None] - flipped - pairwise).sum() / len(spins)

    return _torch_peer(loss, start, batch, rate, "cpu")


def torch_compiled_peer(
    start: ebm.Energy, batch: np.ndarray, rate: float, form: str, mode: str, device: str
) -> Peer:
    """``torch.compile`` with the rank-one update."""
    import torch

    def loss(parameters, spins):
        flips = _rank_one_flips(torch, parameters, spins, UNIT_SUMS[form])
        return torch.nn.functional.softplus(-flips).sum() / len(spins)

    return _torch_peer(torch.compile(loss, mode=mode, dynamic=False), start, batch, rate, device)
