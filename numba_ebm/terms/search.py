"""The search for index sets that would improve a fitted model.

Correlations make a missing term show in the scores of the sets near it. So the search climbs,
by toggling up to two sites at a time, from seeds: the best triplets and quadruplets, the terms
already found, and the largest weights of each hidden unit.
"""

import itertools

import numpy as np
from scipy.special import expit

from numba_ebm.backends.interface import spans
from numba_ebm.data import Samples
from numba_ebm.energies import MLP, Energy
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.term_scores import PARTS, Packed, add_triplet_sums, find_best_neighbours
from numba_ebm.kernels.terms import IndexSet, incidence
from numba_ebm.threads import threaded_map

_CLIMBS = 96  # from each kind of seed at N = 64; a step costs N²
_RANDOM_SETS = 2000
_MOST_QUADRUPLET_BASES = 2048
_WORDS_PER_LAUNCH = 2**26
_TRIPLET_WORK = 2**29  # a launch


def network_seeds(network: MLP, max_order: int) -> list[IndexSet]:
    """For each order, the sites with each hidden unit's largest weights."""
    seeds = set()
    for weights in np.abs(network.weights):
        ranked = np.argsort(-weights)[: min(np.count_nonzero(weights), max_order)].tolist()
        seeds |= {tuple(sorted(ranked[:order])) for order in range(3, len(ranked) + 1)}
    return sorted(seeds)


def _pack(bits: Array) -> Array:
    """From booleans of shape (PARTS, samples, ...) to words of shape (PARTS, ..., samples / 64)."""
    return np.ascontiguousarray(np.packbits(np.moveaxis(bits, 1, -1), axis=-1)).view(np.uint64)


class Scores:
    """Score tests at one model. A set's margin is its |z| less ``bars[order]``."""

    def __init__(
        self, energy: Energy, samples: Samples, bars: Array, rng: np.random.Generator
    ) -> None:
        self._samples, self._bars, self._rng = samples, bars, rng
        self._n_spins = n_spins = energy.n_spins
        self._slopes = np.empty(samples.spins.shape, np.float32)

        def set_slopes(rows: slice) -> None:
            self._slopes[rows] = (
                expit(-energy.flip_energies(samples.spins[rows])) * samples.weights[rows, None]
            )

        list(threaded_map(set_slopes, samples.chunks()))
        # Rounding at random to two bits keeps the score's mean, and adds little to its variance.
        dither = rng.random(self._slopes.shape, np.float32)
        levels = np.minimum(self._slopes * (3 / self._slopes.max()) + dither, 3).astype(np.uint8)
        order, padding = rng.permutation(len(levels)), ((0, -len(levels) % (64 * PARTS)), (0, 0))
        levels, downs = (
            np.pad(part[order], padding).reshape(-1, PARTS, n_spins).swapaxes(0, 1)
            for part in (levels, samples.spins < 0)
        )
        products = np.zeros((n_spins, n_spins))
        for part in levels:
            products += (single := part.astype(np.float32)).T @ single
        self._packed = Packed(
            downs=np.pad(_pack(downs), ((0, 0), (0, 1), (0, 0))),
            slopes=_pack(np.stack([levels & 1 > 0, levels > 1], axis=-1)),
            totals=levels.sum(axis=1, dtype=float),
            products=products,
            bars=bars,
        )

    def triplets(self, count: int) -> dict[IndexSet, float]:
        """The margins of the best triplets, from exact scores."""
        samples, n_spins = self._samples, self._n_spins
        sums, means = np.zeros((n_spins, n_spins, 2, n_spins), np.float32), samples.mean_spins
        for first, last in spans(
            0, len(samples.spins), min(max(6 * _TRIPLET_WORK // n_spins**3, 64), 1024)
        ):
            spins, roots = samples.spins[first:last], np.sqrt(samples.counts[first:last])
            centred = (spins - means).T.astype(np.float32, order="C")
            slopes = ((spins * self._slopes[first:last]).T / roots).astype(np.float32, order="C")
            add_triplet_sums(centred, slopes, roots.astype(np.float32), sums)
        z = np.abs(sums[:, :, 0]) / np.sqrt(sums[:, :, 1] + 1e-20)
        best = np.argpartition(-z.ravel(), min(count, z.size - 1))[:count]
        rows = np.transpose(np.unravel_index(best, z.shape))
        return {(i, j, k): z[i, j, k] - self._bars[3] for i, j, k in rows.tolist() if i < j < k}

    def best_neighbours(
        self, bases: list[IndexSet], lowest: int | list[int]
    ) -> list[tuple[IndexSet, float]]:
        """For each base, the best set that toggles up to two sites from ``lowest`` on."""
        n_spins, count = self._n_spins, len(bases)
        # In a random order, so that each thread gets its share of the costly ones.
        order = self._rng.permutation(count)
        members = incidence(bases, count, n_spins).astype(bool)[order]
        starts = np.broadcast_to(lowest, count)[order]
        margins, toggled = np.empty(count), np.empty((count, 2), np.int64)
        work = np.square(n_spins + 1 - starts).sum() / 2 * self._packed.downs[:, 0].size + 1
        for first, last in spans(0, count, max(int(_WORDS_PER_LAUNCH * count / work), 2)):
            part = slice(first, last)
            find_best_neighbours(
                members[part], starts[part], self._packed, margins[part], toggled[part]
            )
        places = np.argsort(order)
        return [
            (tuple(sorted(set(base) ^ (set(toggles) - {n_spins}))), margin)
            for base, toggles, margin in zip(
                bases, toggled[places].tolist(), margins[places].tolist(), strict=True
            )
        ]

    def climb(self, seeds: list[IndexSet]) -> dict[IndexSet, float]:
        """The margins of the local maxima that the seeds lead to."""
        peaks, visited = dict[IndexSet, float](), set(seeds)
        while seeds:
            steps = self.best_neighbours(seeds, 0)
            peaks |= {
                base: margin
                for base, (best, margin) in zip(seeds, steps, strict=True)
                if best == base
            }
            seeds = sorted({best for best, _ in steps} - visited)
            visited.update(seeds)
        return peaks


def _best(margins: dict[IndexSet, float], count: int) -> list[IndexSet]:
    return sorted(margins, key=margins.__getitem__, reverse=True)[:count]


def find_candidates(
    energy: Energy,
    samples: Samples,
    hints: list[IndexSet],
    bars: Array,
    thorough: bool,
    rng: np.random.Generator,
) -> list[IndexSet]:
    """New index sets whose scores pass the bars, best first. ``hints`` are further seeds."""
    scores, n_spins = Scores(energy, samples, bars, rng), energy.n_spins
    held = energy.interactions.terms
    climbs = max(8, min(4 * _CLIMBS, _CLIMBS * 64**2 // n_spins**2))
    triplets = scores.triplets(max(n_spins, climbs))
    seeds = _best(triplets, climbs)
    seeds += _best(dict(scores.best_neighbours(hints, n_spins)), climbs)
    if thorough and len(bars) > 4:
        pairs: list[IndexSet] = list(itertools.combinations(range(n_spins), 2))
        pairs = [
            pairs[i]
            for i in rng.permutation(len(pairs))[: _MOST_QUADRUPLET_BASES * 64**2 // n_spins**2]
        ]
        seeds += _best(dict(scores.best_neighbours(pairs, [j + 1 for _, j in pairs])), climbs)
        orders = rng.integers(3, len(bars), _RANDOM_SETS if n_spins <= 24 else 0)  # few sets exist
        drawn = [tuple(sorted(rng.permutation(n_spins)[:order].tolist())) for order in orders]
        seeds += _best(dict(scores.best_neighbours(drawn, n_spins)), climbs)
        seeds += _best({sites: rng.random() for sites in held}, climbs)
    margins = scores.climb(sorted(set(seeds))) | triplets
    return [
        sites for sites in _best(margins, len(margins)) if margins[sites] > 0 and sites not in held
    ]
