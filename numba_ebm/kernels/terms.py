"""Sparse terms, between a mapping from index sets and the arrays that kernels take."""

from collections.abc import Mapping, Sequence

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays, SiteTerms

IndexSet = tuple[int, ...]


def _concatenate(index_sets: list[IndexSet]) -> tuple[Array, Array]:
    starts = np.cumsum([0, *map(len, index_sets)], dtype=np.int64)
    return starts, np.array([site for sites in index_sets for site in sites], np.int64)


def incidence(index_sets: Sequence[IndexSet], n_rows: int, n_sites: int) -> Array:
    """A float32 matrix with a row for each index set, which is 1 at its sites."""
    matrix = np.zeros((n_rows, n_sites), np.float32)
    for row, sites in zip(matrix, index_sets, strict=False):
        row[list(sites)] = 1
    return matrix


def term_arrays(terms: Mapping[IndexSet, float]) -> dict[str, Array]:
    """The term fields of an ``EnergyArrays``."""
    starts, sites = _concatenate(list(terms))
    values = np.array(list(terms.values()), float)
    return {"term_starts": starts, "term_sites": sites, "term_values": values}


def term_mapping(arrays: EnergyArrays) -> dict[IndexSet, float]:
    index_sets = np.split(arrays.term_sites, arrays.term_starts[1:])[:-1]
    pairs = zip(index_sets, arrays.term_values.tolist(), strict=True)
    return {tuple(sites.tolist()): value for sites, value in pairs}


def site_terms(arrays: EnergyArrays) -> SiteTerms:
    entries = sorted(
        (site, tuple(other for other in sites if other != site), value)
        for sites, value in term_mapping(arrays).items()
        for site in sites
    )
    owners = [site for site, _, _ in entries]
    return SiteTerms(
        np.searchsorted(owners, np.arange(len(arrays.fields) + 1)),
        *_concatenate([partners for _, partners, _ in entries]),
        np.array([value for _, _, value in entries], np.float32),
    )
