"""Pairwise, network and sparse energies, and their sums."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numba_ebm.backends import select_backend
from numba_ebm.checks import as_index_set, finite_array, whole_number
from numba_ebm.data import as_spins, row_blocks
from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.cpu import double_precision
from numba_ebm.kernels.terms import IndexSet, term_arrays, term_mapping

_SYMMETRY_TOLERANCE = 1e-9


def _zero_arrays(n_spins: int) -> EnergyArrays:
    return EnergyArrays(
        fields=np.zeros(n_spins),
        couplings=np.zeros((n_spins, n_spins)),
        weights=np.zeros((0, n_spins)),
        biases=np.zeros(0),
        readout=np.zeros(0),
        **term_arrays({}),
    )


class Energy:
    """An energy E(s) over N spins, which defines p(s) ∝ exp(-E(s)).

    Build one from `Pairwise`, `MLP` and `Interactions` with ``+``, ``-`` and multiplication by a
    number. However it was built, it is one pairwise part, plus one network, plus one set of
    sparse terms. Energies are immutable.
    """

    __array_ufunc__ = None  # lets ``np.float64(2) * energy`` reach ``__rmul__``

    def __init__(self, arrays: EnergyArrays) -> None:
        for array in arrays:
            array.flags.writeable = False
        self._arrays = arrays

    def __setstate__(self, state: dict[str, Any]) -> None:
        Energy.__init__(self, state["_arrays"])  # unpickled arrays are writeable again

    @property
    def n_spins(self) -> int:
        """The number of spins, N."""
        return len(self._arrays.fields)

    @property
    def pairwise(self) -> "Pairwise":
        """The explicit fields and couplings; zero if there are none."""
        return Pairwise(self._arrays.couplings, self._arrays.fields)

    @property
    def network(self) -> "MLP":
        """The network; it has no hidden units if there is none."""
        return MLP(self._arrays.weights, self._arrays.biases, self._arrays.readout)

    @property
    def interactions(self) -> "Interactions":
        """The sparse terms."""
        return Interactions(self.n_spins, term_mapping(self._arrays))

    def __call__(self, spins: ArrayLike) -> Array:
        """The energy of each configuration.

        Parameters
        ----------
        spins : array_like, shape (M, N)
            Coded ±1, 0/1 or as booleans.

        Returns
        -------
        ndarray, shape (M,)
        """
        coded, arrays = as_spins(spins, self.n_spins), self._arrays
        energies = np.empty(len(coded))
        for rows in row_blocks(len(coded), self.n_spins + len(arrays.biases)):
            s = coded[rows].astype(float)
            energies[rows] = -np.einsum("mi,mi->m", s, arrays.fields + s @ arrays.couplings / 2)
            energies[rows] += np.tanh(s @ arrays.weights.T + arrays.biases) @ arrays.readout
            if len(arrays.term_values):
                double_precision.add_term_energies(arrays, s, energies[rows])
        return energies

    def flip_energies(self, spins: ArrayLike, device: str = "cpu") -> Array:
        """Δ_i = E(s with spin i flipped) - E(s), for each configuration and site.

        Parameters
        ----------
        spins : array_like, shape (M, N)
            Coded ±1, 0/1 or as booleans.
        device : {"cpu", "cuda"}
            The CPU works in float64, and a GPU in float32.

        Returns
        -------
        ndarray, shape (M, N)
        """
        coded, arrays = as_spins(spins, self.n_spins), self._arrays
        flips = select_backend(device).dense_flips(arrays, coded)
        for rows in row_blocks(*coded.shape) if len(arrays.term_values) else ():
            double_precision.add_term_flips(arrays, coded[rows].astype(float), flips[rows])
        return flips

    def __add__(self, other: "Energy") -> "Energy":
        if not isinstance(other, Energy):
            return NotImplemented
        if other.n_spins != self.n_spins:
            raise ValueError(f"cannot combine energies of {self.n_spins} and {other.n_spins} spins")
        left, right = self._arrays, other._arrays
        terms = term_mapping(left)
        for sites, value in term_mapping(right).items():
            terms[sites] = terms.get(sites, 0.0) + value
        return Energy(
            EnergyArrays(
                fields=left.fields + right.fields,
                couplings=left.couplings + right.couplings,
                weights=np.concatenate([left.weights, right.weights]),
                biases=np.concatenate([left.biases, right.biases]),
                readout=np.concatenate([left.readout, right.readout]),
                **term_arrays(terms),
            )
        )

    def __mul__(self, factor: float) -> "Energy":
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        scale = finite_array("the factor", float(factor), ())
        linear = ("fields", "couplings", "readout", "term_values")
        scaled = {name: scale * getattr(self._arrays, name) for name in linear}
        return Energy(self._arrays._replace(**scaled))

    __rmul__ = __mul__

    def __neg__(self) -> "Energy":
        return self * -1.0

    def __sub__(self, other: "Energy") -> "Energy":
        return self + -other if isinstance(other, Energy) else NotImplemented

    def __repr__(self) -> str:
        hidden, terms = len(self._arrays.biases), len(self._arrays.term_values)
        return f"<{type(self).__name__}: {self.n_spins} spins, {hidden} hidden, {terms} terms>"


class Pairwise(Energy):
    """E(s) = -Σ_i h_i s_i - Σ_{i<j} J_ij s_i s_j.

    Parameters
    ----------
    couplings : array_like, shape (N, N)
        J: symmetric, with a zero diagonal.
    fields : array_like, shape (N,), optional
        h; zero by default.
    """

    def __init__(self, couplings: ArrayLike, fields: ArrayLike | None = None) -> None:
        matrix = finite_array("couplings", couplings, ("N", "N"))
        n_spins = len(matrix)
        if matrix.shape != (n_spins, n_spins) or n_spins == 0:
            raise ValueError(f"couplings must be a square (N, N) matrix, not {matrix.shape}")
        asymmetry = np.abs(matrix - matrix.T)
        if asymmetry.max() > _SYMMETRY_TOLERANCE * np.abs(matrix).max():
            i, j = np.unravel_index(asymmetry.argmax(), matrix.shape)
            raise ValueError(
                f"couplings must be symmetric, but J[{i}, {j}] = {matrix[i, j]} "
                f"and J[{j}, {i}] = {matrix[j, i]}"
            )
        if matrix.diagonal().any():
            raise ValueError("couplings must have a zero diagonal; pass fields separately")
        arrays = _zero_arrays(n_spins)._replace(couplings=(matrix + matrix.T) / 2)
        if fields is not None:
            arrays = arrays._replace(fields=finite_array("fields", fields, (n_spins,)))
        super().__init__(arrays)

    @property
    def couplings(self) -> Array:
        """J, shape (N, N)."""
        return self._arrays.couplings

    @property
    def fields(self) -> Array:
        """h, shape (N,)."""
        return self._arrays.fields


class MLP(Energy):
    """E(s) = Σ_a v_a tanh(Σ_i W_ai s_i + b_a).

    Parameters
    ----------
    weights : array_like, shape (H, N)
        W.
    biases : array_like, shape (H,)
        b.
    readout : array_like, shape (H,)
        v.
    """

    def __init__(self, weights: ArrayLike, biases: ArrayLike, readout: ArrayLike) -> None:
        matrix = finite_array("weights", weights, ("H", "N"))
        hidden, n_spins = matrix.shape
        super().__init__(
            _zero_arrays(whole_number("the number of spins", n_spins, 1))._replace(
                weights=matrix,
                biases=finite_array("biases", biases, (hidden,)),
                readout=finite_array("readout", readout, (hidden,)),
            )
        )

    @property
    def weights(self) -> Array:
        """W, shape (H, N)."""
        return self._arrays.weights

    @property
    def biases(self) -> Array:
        """b, shape (H,)."""
        return self._arrays.biases

    @property
    def readout(self) -> Array:
        """v, shape (H,)."""
        return self._arrays.readout


class Interactions(Energy):
    """E(s) = -Σ_I ξ_I Π_{i∈I} s_i, for chosen index sets I of any order.

    Parameters
    ----------
    n_spins : int
        N.
    terms : mapping
        From a tuple of distinct indices, counted from 0, to its coefficient ξ.
    """

    def __init__(self, n_spins: int, terms: Mapping[IndexSet, float]) -> None:
        n_spins = whole_number("n_spins", n_spins, 1)
        if not isinstance(terms, Mapping):
            raise TypeError(
                f"terms must map index tuples to numbers, not be {type(terms).__name__}"
            )
        checked: dict[IndexSet, float] = {}
        for indices, value in terms.items():
            sites = as_index_set(indices, n_spins)
            if sites in checked:
                raise ValueError(f"terms lists the index set {sites} twice")
            checked[sites] = float(finite_array(f"the coefficient of {sites}", value, ()))
        super().__init__(_zero_arrays(n_spins)._replace(**term_arrays(checked)))

    @property
    def terms(self) -> dict[IndexSet, float]:
        """A copy of the mapping from sorted index tuples to ξ."""
        return term_mapping(self._arrays)


def check_energy(energy: Any) -> EnergyArrays:
    """The arrays of an argument that must be an energy."""
    if not isinstance(energy, Energy):
        hint = "; pass its .energy" if hasattr(energy, "energy") else ""
        raise TypeError(
            f"expected a binary Energy, such as Pairwise(J), not {type(energy).__name__}{hint}"
        )
    return energy._arrays
