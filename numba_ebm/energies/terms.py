"""Index sets: checking them, and laying out sparse terms for the kernels."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from numba_ebm.kernels.arrays import Array, EnergyArrays, SiteTerms

IndexSet = tuple[int, ...]


def as_index_set(indices: Any, n_spins: int) -> IndexSet:
    """Distinct site indices, as a sorted tuple."""
    sites: list[Any] = list(indices) if isinstance(indices, Iterable) else [None]
    if not all(isinstance(site, numbers.Integral) for site in sites):
        raise ValueError(f"an index set must be a tuple of whole numbers, not {indices!r}")
    ordered = tuple(sorted(map(int, sites)))
    if ordered and not (ordered[0] >= 0 and ordered[-1] < n_spins):
        raise ValueError(f"index set {ordered} must lie in the range 0 to {n_spins - 1}")
    if len(set(ordered)) < len(ordered):
        raise ValueError(f"index set {ordered} repeats an index")
    return ordered


def _concatenate(index_sets: list[IndexSet]) -> tuple[Array, Array]:
    starts = np.cumsum([0, *map(len, index_sets)], dtype=np.int64)
    return starts, np.array([site for sites in index_sets for site in sites], np.int64)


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
