"""Potts, one-hot network and hybrid energies over L sites of q letters."""

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.backends.categorical import indicators_of, sequence_energies
from numba_ebm.checks import finite_array
from numba_ebm.data import row_blocks
from numba_ebm.kernels.arrays import Array, CategoricalArrays


class CategoricalEnergy:
    """An energy E(x) over sequences of codes 0 to q - 1, which defines p(x) ∝ exp(-E(x)).

    Build one from `Potts` and `OneHotMLP` with ``+`` and ``-``. A code of -1 is a missing letter,
    and adds nothing to any sum.
    """

    def __init__(self, arrays: CategoricalArrays) -> None:
        for array in arrays:
            array.flags.writeable = False
        self._arrays = arrays

    @property
    def shape(self) -> tuple[int, int]:
        """(L, q)."""
        n_sites, q = self._arrays.fields.shape
        return n_sites, q

    @property
    def pairwise(self) -> "Potts":
        """The explicit fields and couplings; zero if there are none."""
        return Potts(self._arrays.couplings, self._arrays.fields)

    @property
    def network(self) -> "OneHotMLP":
        """The network; it has no hidden units if there is none."""
        return OneHotMLP(*self._arrays[2:])

    def _checked(self, codes: ArrayLike) -> Array:
        array, (n_sites, q) = np.asarray(codes), self.shape
        if array.dtype.kind not in "iu" or array.shape[1:] != (n_sites,):
            raise ValueError(
                f"codes must be whole numbers of shape (M, {n_sites}), "
                f"not {array.dtype} of shape {array.shape}"
            )
        if array.min(initial=0) < -1 or array.max(initial=0) >= q:
            raise ValueError(f"codes must lie between 0 and {q - 1}, or be -1 where missing")
        return array

    def __call__(self, codes: ArrayLike) -> Array:
        """The energy of each sequence.

        Parameters
        ----------
        codes : array_like of int, shape (M, L)

        Returns
        -------
        ndarray, shape (M,)
        """
        checked = self._checked(codes)
        energies = np.empty(len(checked))
        for rows in row_blocks(*checked.shape):
            energies[rows] = sequence_energies(self._arrays, checked[rows])
        return energies

    def substitution_energies(self, codes: ArrayLike) -> Array:
        """E(x with site i set to letter c) - E(x), for each sequence, site and letter.

        Parameters
        ----------
        codes : array_like of int, shape (M, L)

        Returns
        -------
        ndarray, shape (M, L, q)
        """
        checked, arrays, (n_sites, q) = self._checked(codes), self._arrays, self.shape
        indicators = indicators_of(checked, q)
        by_letter = np.ascontiguousarray(arrays.weights.transpose(1, 2, 0))
        z = indicators @ by_letter.reshape(n_sites * q, -1) + arrays.biases
        changes = np.empty((len(checked), n_sites, q))
        for site, own in enumerate(checked.T):
            local = arrays.fields[site] + indicators @ arrays.couplings[:, site].reshape(-1, q)
            own_local = local[np.arange(len(own)), own] * (own >= 0)
            changes[:, site] = (own_local - np.tanh(z) @ arrays.readout)[:, None] - local
            without = z - by_letter[site, own] * (own >= 0)[:, None]
            for rows in row_blocks(len(own), by_letter[site].size):
                changes[rows, site] += (
                    np.tanh(without[rows, None] + by_letter[site]) @ arrays.readout
                )
        return changes

    def _plus(self, other: "CategoricalEnergy", sign: int) -> "CategoricalEnergy":
        if not isinstance(other, CategoricalEnergy):
            return NotImplemented
        if other.shape != self.shape:
            raise ValueError(f"cannot combine energies of shapes {self.shape} and {other.shape}")
        left, right = self._arrays, other._arrays._replace(readout=sign * other._arrays.readout)
        pairwise = (left.fields + sign * right.fields, left.couplings + sign * right.couplings)
        network = map(np.concatenate, zip(left[2:], right[2:], strict=True))
        return CategoricalEnergy(CategoricalArrays._make([*pairwise, *network]))

    def __add__(self, other: "CategoricalEnergy") -> "CategoricalEnergy":
        return self._plus(other, 1)

    def __sub__(self, other: "CategoricalEnergy") -> "CategoricalEnergy":
        return self._plus(other, -1)

    def __repr__(self) -> str:
        (n_sites, q), hidden = self.shape, len(self._arrays.biases)
        return f"<{type(self).__name__}: {n_sites} sites, {q} letters, {hidden} hidden>"


class Potts(CategoricalEnergy):
    """E(x) = -Σ_i h_i(x_i) - Σ_{i<j} J_ij(x_i, x_j).

    Parameters
    ----------
    couplings : array_like, shape (L, L, q, q)
        J, with J[j, i] the transpose of J[i, j], and zero blocks on the diagonal.
    fields : array_like, shape (L, q), optional
        h; zero by default.
    """

    def __init__(self, couplings: ArrayLike, fields: ArrayLike | None = None) -> None:
        blocks = finite_array("couplings", couplings, ("L", "L", "q", "q"))
        n_sites, _, q, _ = blocks.shape
        if blocks.shape != (n_sites, n_sites, q, q) or not blocks.size:
            raise ValueError(f"couplings must have shape (L, L, q, q), not {blocks.shape}")
        for site in range(n_sites):
            if np.abs(blocks[site] - blocks[:, site].swapaxes(1, 2)).max() > 1e-9 * max(
                np.abs(blocks[site]).max(), 1
            ):
                raise ValueError(
                    f"couplings must be symmetric, but some J[{site}, j] is not J[j, {site}].T"
                )
            if blocks[site, site].any():
                raise ValueError(
                    "couplings must have zero blocks on the diagonal; pass fields separately"
                )
        local = finite_array(
            "fields", np.zeros((n_sites, q)) if fields is None else fields, (n_sites, q)
        )
        super().__init__(
            CategoricalArrays(local, blocks, np.zeros((0, n_sites, q)), np.zeros(0), np.zeros(0))
        )

    @property
    def couplings(self) -> Array:
        """J, shape (L, L, q, q)."""
        return self._arrays.couplings

    @property
    def fields(self) -> Array:
        """h, shape (L, q)."""
        return self._arrays.fields


class OneHotMLP(CategoricalEnergy):
    """E(x) = Σ_a v_a tanh(Σ_i W_ai(x_i) + b_a).

    Parameters
    ----------
    weights : array_like, shape (H, L, q)
    biases, readout : array_like, shape (H,)
    """

    def __init__(self, weights: ArrayLike, biases: ArrayLike, readout: ArrayLike) -> None:
        self.weights = finite_array("weights", weights, ("H", "L", "q"))
        hidden, n_sites, q = self.weights.shape
        self.biases = finite_array("biases", biases, (hidden,))
        self.readout = finite_array("readout", readout, (hidden,))
        zeros = (np.zeros((n_sites, q)), np.zeros((n_sites, n_sites, q, q)))
        super().__init__(CategoricalArrays(*zeros, self.weights, self.biases, self.readout))
