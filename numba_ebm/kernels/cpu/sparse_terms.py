"""Flip energies and gradients of the sparse terms, on one tile of samples.

Lanes run over terms. Every sum over a term's sites is a product with the incidence matrix, and
the sum of its spins tells their product.
"""

from numba_ebm.kernels.cpu.matmul import add_product, fill_zeros
from numba_ebm.kernels.cpu.simd import LANES, load, store
from numba_ebm.kernels.cpu.vector_math import add_to, nearest_integer
from numba_ebm.kernels.cpu.workspace import Sums, Tables, Tile
from numba_ebm.kernels.jit import helper


@helper
def add_term_flips(tables: Tables, tile: Tile) -> None:
    fill_zeros(tile.parities)
    add_product(tile.spins, tables.site_terms, tile.parities)
    for sample in range(len(tile.spins)):
        for term in range(0, len(tables.terms), LANES):
            at = (sample, term)
            half_downs = 0.25 * (load(tables.term_orders, term) - load(tile.parities, at))
            remainder = half_downs - nearest_integer(half_downs)  # ±1/2 if odd
            parity = 2.0 - 16.0 * remainder * remainder
            store(tile.parities, at, parity)
            store(tile.by_term, at, parity * load(tables.terms, term))
    add_product(tile.by_term, tables.term_sites, tile.flips)


@helper
def add_term_gradient(tables: Tables, tile: Tile, sums: Sums) -> None:
    fill_zeros(tile.by_term)
    add_product(tile.slopes, tables.site_terms, tile.by_term)
    for sample in range(len(tile.spins)):
        for term in range(0, len(tables.terms), LANES):
            at = (sample, term)
            add_to(sums.terms, term, load(tile.by_term, at) * load(tile.parities, at))
