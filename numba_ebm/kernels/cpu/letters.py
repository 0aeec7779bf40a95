"""The smaller kernels of categorical models: reweighting, centring and Gibbs sampling."""

import math
from typing import Any

import numpy as np
from numba import prange

from numba_ebm.kernels.arrays import Array, CategoricalArrays
from numba_ebm.kernels.formulas import uniform
from numba_ebm.kernels.jit import kernel, parallel_kernel

_TILE = 4096


@kernel
def _neighbours(columns: Array, counts: Array, row: Any, least_matches: int) -> tuple[int, int]:
    matches, total, first = np.empty(_TILE, np.int16), 0, row
    for start in range(0, len(counts), _TILE):
        length = min(_TILE, len(counts) - start)
        matches[:] = 0
        for site in range(len(columns)):
            letters, own = columns[site, start:], columns[site, row]
            for other in range(length):
                matches[other] += letters[other] == own
        for other in range(length):
            if matches[other] >= least_matches:
                total, first = total + counts[start + other], min(first, start + other)
    return total, first


@parallel_kernel
def count_neighbours(
    columns: Array, counts: Array, least_matches: int, first: int, last: int, out: Array
) -> None:
    """For these sequences of ``columns`` (L, M): their neighbours' count, and the first one."""
    for row in prange(first, last):
        out[row, 0], out[row, 1] = _neighbours(columns, counts, np.int64(row), least_matches)


@kernel
def centre_blocks(
    fields: Array, frequencies: Array, scales: Array, blocks: Array, out: Array
) -> None:
    """From a gradient's pair blocks to those by centred indicators, times ``scales``."""
    pair, (n_sites, q) = 0, fields.shape
    for i in range(n_sites):
        for j in range(i + 1, n_sites):
            for a in range(q):
                for b in range(q):
                    shift = fields[i, a] * frequencies[j, b] + frequencies[i, a] * fields[j, b]
                    out[pair, a, b] = (blocks[pair, a, b] - shift) * scales[pair, a, b]
            pair += 1


@kernel
def subtract_mean_fields(blocks: Array, frequencies: Array, fields: Array) -> None:
    """Take from the fields what the pair blocks add to them on average."""
    pair, (n_sites, q) = 0, fields.shape
    for i in range(n_sites):
        for j in range(i + 1, n_sites):
            for a in range(q):
                total = 0.0
                for b in range(q):
                    total += blocks[pair, a, b] * frequencies[j, b]
                    fields[j, b] -= blocks[pair, a, b] * frequencies[i, a]
                fields[i, a] -= total
            pair += 1


@kernel
def _gibbs_sweep(
    energy: CategoricalArrays, factors: Array, letters: Array, key: Any, counter: int
) -> int:
    (n_sites, q), hidden, changes = energy.fields.shape, len(energy.biases), 0
    z, growth, logits = np.empty(hidden), np.empty(hidden), np.empty(q)
    for unit in range(hidden):
        z[unit] = energy.biases[unit]
        for site in range(n_sites):
            z[unit] += energy.weights[unit, site, letters[site]]
    for site in range(n_sites):
        for unit in range(hidden):
            z[unit] -= energy.weights[unit, site, letters[site]]
            growth[unit] = math.exp(2 * z[unit])
        for letter in range(q):
            total = energy.fields[site, letter]
            for unit in range(hidden):
                total += 2 * energy.readout[unit] / (1 + growth[unit] * factors[site, letter, unit])
            logits[letter] = total
        for other in range(n_sites):
            theirs = letters[other]
            for letter in range(q):
                logits[letter] += energy.couplings[other, site, theirs, letter]
        top, total = logits.max(), 0.0
        for letter in range(q):
            total += math.exp(logits[letter] - top)
            logits[letter] = total
        drawn, mark = 0, uniform(key, counter + site) * total
        while logits[drawn] < mark and drawn < q - 1:
            drawn += 1
        changes, letters[site] = changes + (drawn != letters[site]), drawn
        for unit in range(hidden):
            z[unit] += energy.weights[unit, site, drawn]
    return changes


@parallel_kernel
def advance_gibbs_chains(
    energy: CategoricalArrays,
    factors: Array,
    key: Any,
    first: int,
    last: int,
    letters: Array,
    changes: Array,
) -> None:
    """Run sweeps ``first`` to ``last - 1`` on each row. ``factors`` (L, q, H) is e^{2W}."""
    for chain in prange(len(letters)):
        for sweep in range(first, last):
            counter = (sweep * len(letters) + np.int64(chain)) * letters.shape[1]
            changes[chain] += _gibbs_sweep(energy, factors, letters[chain], key, counter)
