"""From the flat parameter vector to the step's tables, and from its sums to a flat gradient."""

import numpy as np

from numba_ebm.kernels.arrays import Array, Parameters
from numba_ebm.kernels.cpu.simd import LANES, load, store
from numba_ebm.kernels.cpu.vector_math import exp
from numba_ebm.kernels.cpu.workspace import Sums, Tables
from numba_ebm.kernels.formulas import WEIGHT_LIMIT, pair_index
from numba_ebm.kernels.jit import helper, kernel


@helper
def _copy(source: Array, target: Array) -> None:
    for index in range(min(len(source), len(target))):
        target[index] = source[index]


@kernel
def pack_tables(parameters: Parameters, absorbed: Array, n_spins: int, tables: Tables) -> bool:
    """Fill the tables, less the ``absorbed`` couplings. Returns whether the network is steep."""
    _copy(parameters.fields, tables.fields)
    _copy(parameters.terms, tables.terms)
    for low in range(n_spins if len(parameters.couplings) else 0):
        for high in range(low + 1, n_spins):
            pair = pair_index(low, high, n_spins)
            coupling = parameters.couplings[pair] - absorbed[pair]
            tables.couplings[low, high] = tables.couplings[high, low] = coupling

    steep = False
    for index in range(len(parameters.weights)):
        steep |= abs(parameters.weights[index]) > WEIGHT_LIMIT

    hidden = len(parameters.biases)
    panels, width = tables.biases.shape
    for panel in range(panels):
        first, weights, factors = panel * width, tables.weights[panel], tables.factors[panel]
        _copy(parameters.biases[first:], tables.biases[panel])
        _copy(parameters.readout[first:], tables.readout[panel])
        for site in range(n_spins):
            _copy(parameters.weights[site * hidden + first : (site + 1) * hidden], weights[site])
            for unit in range(0, width, LANES):
                up = 4.0 * load(weights, (site, unit))
                store(factors, 2 * site * width + unit, up if steep else exp(up))
                store(factors, (2 * site + 1) * width + unit, 0.0 - up if steep else exp(0.0 - up))
    return steep


@helper
def _drain(source: Array, factors: Array, target: Array) -> None:
    """``target += factors * source``, then ``source[:] = 0``."""
    for index in range(min(len(source), len(target))):
        target[index] += factors[index] * source[index]
    for index in range(len(source)):
        source[index] = 0


@kernel
def drain_sums(
    sums: Sums, tables: Tables, n_spins: int, scale: float, gradient: Parameters
) -> None:
    """Add ``scale`` times the workers' sums to the gradient, in a fixed order, and zero them."""
    hidden = len(gradient.biases)
    panels, width = tables.biases.shape
    factors, single_scale = np.empty(width, np.float32), np.float32(scale)
    for worker in range(0, len(sums.fields), len(sums.fields) // len(sums.loss)):
        for site in range(len(gradient.fields)):
            gradient.fields[site] += single_scale * sums.fields[worker, site]
            sums.fields[worker, site] = 0
        for term in range(len(gradient.terms)):
            gradient.terms[term] += single_scale * sums.terms[worker, term]
            sums.terms[worker, term] = 0
        products = sums.couplings[worker]
        for low in range(n_spins if len(gradient.couplings) else 0):
            for high in range(low + 1, n_spins):
                both_ends = products[low, high] + products[high, low]
                gradient.couplings[pair_index(low, high, n_spins)] += single_scale * both_ends
                products[low, high] = products[high, low] = 0
        for panel in range(panels):
            first = panel * width
            for unit in range(width):
                factors[unit] = -2 * scale
            _drain(sums.readout[worker, panel], factors, gradient.readout[first:])
            for unit in range(width):
                factors[unit] = 4 * scale * tables.readout[panel, unit]
            _drain(sums.biases[worker, panel], factors, gradient.biases[first:])
            for site in range(n_spins):
                row = gradient.weights[site * hidden + first : (site + 1) * hidden]
                _drain(sums.weights[worker, panel, site], factors, row)
