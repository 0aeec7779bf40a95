"""Checked samples with their weights, and the ways to split, merge and resample them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numba_ebm.data.blocks import row_blocks
from numba_ebm.kernels.arrays import Array

_PEEKED_ROWS = 4096
_MOST_SPREAD_ROWS = 100_000


@dataclass(frozen=True)
class Samples:
    """Row r stands for ``counts[r]`` equal observations, which together weigh ``weights[r]``.

    Observations are independent, except within each run of ``block`` consecutive rows.
    """

    spins: Array  # (M, N), int8, ±1, and 0 where missing
    weights: Array  # (M,), with mean 1
    counts: Array  # (M,), whole numbers
    names: tuple[str, ...]
    block: int = 1
    alphabet: tuple[str, ...] = ()  # if there is one, spins are its letters, from 1 to q
    families: Array | None = None  # (M,): rows with one number are related, and never split

    @cached_property
    def is_complete(self) -> bool:
        return bool(np.count_nonzero(self.spins) == self.spins.size)

    @cached_property
    def size(self) -> float:
        """Kish's effective number of observations."""
        return float(self.weights.sum() ** 2 / (self.weights @ (self.weights / self.counts)))

    @property
    def units(self) -> float:
        """How many independent pieces an error bar rests on."""
        return self.size if self.block == 1 else min(self.size, self.n_blocks)

    @cached_property
    def mean_spins(self) -> Array:
        """Over the observed entries of each column."""
        blocks = list(row_blocks(*self.spins.shape))
        total = np.asarray(sum(self.weights[rows] @ self.spins[rows] for rows in blocks))
        if self.is_complete:
            return np.clip(total / len(self.spins), -1, 1)
        seen = sum(self.weights[rows] @ np.abs(self.spins[rows]) for rows in blocks)
        return np.clip(total / np.maximum(seen, 1e-300), -1, 1)

    @cached_property
    def frequencies(self) -> Array:
        """Of the observed letters in each column, shape (L, q); uniform if there are none."""
        tallies = [
            np.bincount(column, self.weights, len(self.alphabet) + 1) for column in self.spins.T
        ]
        totals = np.array(tallies)[:, 1:] + 1e-12
        return totals / totals.sum(axis=1, keepdims=True)

    def products(self, centre: Array) -> Array:
        """The weighted mean of (s - centre)(s - centre)ᵀ, shape (N, N)."""
        total = np.zeros((len(centre),) * 2)
        for rows in row_blocks(len(self.spins), 64):
            scaled = self.spins[rows] - centre.astype(np.float32)
            scaled *= np.sqrt(self.weights[rows, None], dtype=np.float32)
            total += scaled.T @ scaled
        return total / len(self.spins)

    def chunks(self) -> Iterator[slice]:
        """Slices of a few thousand rows, none of which cuts a block."""
        step = self.block * max(1, 2048 // self.block)
        return (slice(start, start + step) for start in range(0, len(self.spins), step))

    def independent_shares(self, values: Array, rows: slice = slice(None)) -> Array:
        """Rows X such that XᵀX is the covariance of the weighted mean of zero-mean ``values``."""
        scales = self.weights[rows] / np.sqrt(self.counts[rows]) / len(self.spins)
        scales *= (1 + 1 / max(self.units - 1, 1e-9)) ** 0.5
        shares = (values.T * scales.astype(values.dtype)).T
        if self.block == 1:
            return shares
        return np.add.reduceat(shares, np.arange(0, len(shares), self.block))

    def take(self, rows: Array, weights: Array, counts: Array) -> "Samples":
        return replace(
            self,
            spins=self.spins[rows],
            weights=weights / weights.mean(),
            counts=counts,
            families=None,
        )

    def _part(self, counts: Array) -> "Samples":
        rows = np.flatnonzero(counts)
        return self.take(rows, (self.weights * counts / self.counts)[rows], counts[rows])

    def by_block(self, values: Array) -> Array:
        """One value for each block, repeated for each of its rows."""
        return np.repeat(values, self.block)[: len(self.spins)]

    @property
    def n_blocks(self) -> int:
        return -(-len(self.spins) // self.block)

    def folds(
        self, n_folds: int, rng: np.random.Generator
    ) -> Iterator[tuple["Samples", "Samples"]]:
        """Training and held-out parts. Blocks stay whole; counted observations are dealt singly."""
        turns = self.by_block(rng.permutation(self.n_blocks) % n_folds)
        if self.families is not None:
            turns = turns[np.unique(self.families, return_inverse=True)[1]]
        left = (self.counts - 1) * (self.block == 1 and self.families is None)
        whole = self.counts - left
        for fold in range(n_folds):
            dealt = rng.binomial(left, 1 / (n_folds - fold))
            left = left - dealt
            held_out = whole * (turns == fold) + dealt
            if held_out.any() and (self.counts - held_out).any():
                yield self._part(self.counts - held_out), self._part(held_out)

    def resampled(self, rng: np.random.Generator) -> "Samples":
        """A bootstrap resample. Copies become weights, so that no later split parts them."""
        sizes = self.counts if self.block == 1 else np.ones(self.n_blocks, int)
        drawn = self.by_block(rng.multinomial(sizes.sum(), sizes / sizes.sum()) / sizes)
        rows = np.flatnonzero(drawn)
        return self.take(rows, (self.weights * drawn)[rows], self.counts[rows])

    def merged(self) -> "Samples":
        """With equal rows as one, if the first rows show that this pays. For means only."""

        def keys(spins: Array) -> Array:
            return np.ascontiguousarray(spins).view(f"V{spins.shape[1]}").ravel()

        peeked = keys(self.spins[:_PEEKED_ROWS])
        if len(np.unique(peeked)) > 0.9 * len(peeked):
            return self
        _, rows, inverse = np.unique(keys(self.spins), return_index=True, return_inverse=True)
        counts = np.bincount(inverse, self.counts).astype(int)
        return self.take(rows, np.bincount(inverse, self.weights), counts)

    def spread(self) -> "Samples":
        """With counted rows repeated, so that batches of rows weigh about the same."""
        if self.counts.max() == 1 or self.block > 1:
            return self
        copies = -(-self.counts // -(-self.counts.sum() // _MOST_SPREAD_ROWS))
        rows = np.repeat(np.arange(len(copies)), copies)
        ranks = np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
        counts = (self.counts[rows] + ranks) // copies[rows]
        return self.take(rows, (self.weights / self.counts)[rows] * counts, counts)
