"""Flip energies and gradients of one panel of hidden units, on one tile of samples.

Lanes run over hidden units, and four sites are taken at a time. The notation is that of
``kernels.formulas``; tanh' = 4u with u = r - r². Reciprocals are kept for one sample and one
block of LANES sites only, so they stay in the first-level cache between the two passes.
"""

from typing import Any

from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.matmul import add_product, drain_rows, fill_rows
from numba_ebm.kernels.cpu.simd import (
    LANES,
    Vector,
    add_four_lane_sums,
    broadcast,
    lane_sum,
    load,
    splat,
    store,
)
from numba_ebm.kernels.cpu.vector_math import add_to, clip, exp, falling_logistic
from numba_ebm.kernels.cpu.workspace import Sums, Tables, Tile
from numba_ebm.kernels.formulas import DENOMINATOR_SCALE, PREACTIVATION_LIMIT, four_reciprocals
from numba_ebm.kernels.jit import helper, inlined

# True or None. Numba drops a branch on None while compiling, so the fast loops hold no trace of
# the steep path, which is compiled only when a network needs it.
Steep = bool | None


@inlined
def unit_growth(z: Vector, steep: Steep) -> Vector:
    if steep is not None:
        return 2.0 * z
    return DENOMINATOR_SCALE * exp(2.0 * clip(z, PREACTIVATION_LIMIT))


@inlined
def _reciprocal(growth: Vector, steep: Steep) -> Vector:
    if steep is not None:
        return falling_logistic(growth)
    return DENOMINATOR_SCALE / (growth + DENOMINATOR_SCALE)


@inlined
def flipped_reciprocals(growth: Vector, factors: Any, steep: Steep) -> Any:
    q0, q1, q2, q3 = factors
    if steep is not None:
        return (
            falling_logistic(growth + q0),
            falling_logistic(growth + q1),
            falling_logistic(growth + q2),
            falling_logistic(growth + q3),
        )
    return four_reciprocals(growth, q0, q1, q2, q3)


@inlined
def _broadcast_four(matrix: Array, sample: int, site: int) -> Any:
    return (
        broadcast(matrix, (sample, site)),
        broadcast(matrix, (sample, site + 1)),
        broadcast(matrix, (sample, site + 2)),
        broadcast(matrix, (sample, site + 3)),
    )


@helper
def start_panel(tables: Tables, panel: int, steep: Steep, tile: Tile) -> None:
    """Set the panel's growth, and subtract its unflipped energy from every flip."""
    growth = tile.growth[panel]
    fill_rows(tables.biases[panel], growth)
    add_product(tile.spins, tables.weights[panel], growth)
    for sample in range(len(growth)):
        unflipped = splat(0.0)
        for unit in range(0, growth.shape[1], LANES):
            grown = unit_growth(load(growth, (sample, unit)), steep)
            store(growth, (sample, unit), grown)
            unflipped += load(tables.readout, (panel, unit)) * _reciprocal(grown, steep)
        baseline = splat(2 * lane_sum(unflipped))
        for site in range(0, tile.flips.shape[1], LANES):
            add_to(tile.flips, (sample, site), baseline)


@inlined
def forward_four_sites(
    tables: Tables, panel: int, steep: Steep, tile: Tile, sample: int, site: int
) -> None:
    """Add the panel's flipped energies at four sites, and keep their reciprocals."""
    factors, kept = tables.factors[panel], tile.reciprocals[site % LANES // 4]
    starts = tile.factor_starts[sample, site:]
    start0, start1, start2, start3 = starts[0], starts[1], starts[2], starts[3]
    sum0 = sum1 = sum2 = sum3 = splat(0.0)
    for unit in range(0, tables.readout.shape[1], LANES):
        selected = (
            load(factors, start0 + unit),
            load(factors, start1 + unit),
            load(factors, start2 + unit),
            load(factors, start3 + unit),
        )
        growth = load(tile.growth, (panel, sample, unit))
        r0, r1, r2, r3 = flipped_reciprocals(growth, selected, steep)
        store(kept, 4 * unit, r0)
        store(kept, 4 * unit + LANES, r1)
        store(kept, 4 * unit + 2 * LANES, r2)
        store(kept, 4 * unit + 3 * LANES, r3)
        v = load(tables.readout, (panel, unit))
        sum0, sum1, sum2, sum3 = sum0 + v * r0, sum1 + v * r1, sum2 + v * r2, sum3 + v * r3
    add_four_lane_sums(tile.flips, (sample, site), -2.0, (sum0, sum1, sum2, sum3))


@inlined
def backward_four_sites(tile: Tile, sample: int, site: int, by_weight: Array) -> None:
    """Add the gradient through the flipped energies at four sites, from the kept reciprocals."""
    kept, by_unit, by_readout = tile.reciprocals[site % LANES // 4], tile.by_unit, tile.by_readout
    g0, g1, g2, g3 = _broadcast_four(tile.slopes, sample, site)
    f0, f1, f2, f3 = _broadcast_four(tile.field_slopes, sample, site)
    for unit in range(0, by_weight.shape[1], LANES):
        r0, r1 = load(kept, 4 * unit), load(kept, 4 * unit + LANES)
        r2, r3 = load(kept, 4 * unit + 2 * LANES), load(kept, 4 * unit + 3 * LANES)
        at = (sample, unit)
        store(by_readout, at, load(by_readout, at) + g0 * r0 + g1 * r1 + g2 * r2 + g3 * r3)
        u0, u1, u2, u3 = r0 - r0 * r0, r1 - r1 * r1, r2 - r2 * r2, r3 - r3 * r3
        store(by_unit, at, load(by_unit, at) + g0 * u0 + g1 * u1 + g2 * u2 + g3 * u3)
        store(by_weight, (site, unit), load(by_weight, (site, unit)) - f0 * u0)
        store(by_weight, (site + 1, unit), load(by_weight, (site + 1, unit)) - f1 * u1)
        store(by_weight, (site + 2, unit), load(by_weight, (site + 2, unit)) - f2 * u2)
        store(by_weight, (site + 3, unit), load(by_weight, (site + 3, unit)) - f3 * u3)


@helper
def finish_panel(panel: int, steep: Steep, tile: Tile, sums: Sums) -> None:
    """Add the gradient through the unflipped energy, and move the tile's share into the sums."""
    by_unit, by_readout = tile.by_unit, tile.by_readout
    for sample in range(len(by_unit)):
        slopes = splat(0.0)
        for site in range(0, tile.slopes.shape[1], LANES):
            slopes += load(tile.slopes, (sample, site))
        total = lane_sum(slopes)
        for unit in range(0, by_unit.shape[1], LANES):
            at = (sample, unit)
            r = _reciprocal(load(tile.growth, (panel, sample, unit)), steep)
            store(by_unit, at, load(by_unit, at) - total * (r - r * r))
            add_to(sums.readout, (panel, unit), load(by_readout, at) - total * r)
            store(by_readout, at, splat(0.0))
    add_product(tile.spins.T, by_unit, sums.weights[panel])
    drain_rows(by_unit, sums.biases[panel])
