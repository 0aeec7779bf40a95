"""A fitted model, and its file."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from numba_ebm import fourier
from numba_ebm.energies import MLP, Energy, Interactions, Pairwise, check_energy
from numba_ebm.files import atomic_write
from numba_ebm.inference.validation import Validation
from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.terms import IndexSet, term_mapping

_FORMAT = "numba_ebm"
_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class FitResult:
    """What `fit` returns.

    Attributes
    ----------
    model : str
        "hybrid", "pairwise", "mlp" or "refined": what the energy is, whatever was asked for.
    energy : Energy
        The whole fitted energy.
    explicit_couplings : ndarray, shape (N, N)
        The trained J, without the network's share.
    names : tuple of N str
    history : structured ndarray, shape (epochs,)
        ``epoch``, from 1; the name of its ``stage``; ``loss``, on the training samples and
        without any penalty; and ``seconds`` since the start.
    converged : bool or None
        None if the optimizer has no test of convergence, or was stopped.
    mean_spins : ndarray, shape (N,)
        Of the data.
    validation : Validation or None
        The verdict on the network, if the fit tuned itself.
    l1 : float
        The strength of the L1 penalty on the couplings.
    standard_errors : ndarray, shape (N, N), or None
        Of the couplings.
    interaction_errors : dict
        From the index tuples of `interactions` to their standard errors.
    """

    model: str
    energy: Energy
    explicit_couplings: Array = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    history: Array = field(repr=False)
    converged: bool | None
    mean_spins: Array = field(repr=False)
    validation: Validation | None = field(default=None, repr=False)
    l1: float = field(default=0.0, repr=False)
    standard_errors: Array | None = field(default=None, repr=False)
    interaction_errors: dict[IndexSet, float] = field(default_factory=dict, repr=False)

    @cached_property
    def couplings(self) -> Array:
        """The reconstructed couplings: the whole energy's pair coefficients, shape (N, N)."""
        return fourier.couplings(self.energy)

    @cached_property
    def fields(self) -> Array:
        """The reconstructed fields, shape (N,)."""
        return fourier.fields(self.energy)

    @property
    def interactions(self) -> dict[IndexSet, float]:
        """The higher-order terms that `refine` named, from index tuples to ξ."""
        return self.energy.interactions.terms

    @cached_property
    def couplings_around_data(self) -> Array:
        """The couplings as felt around the data's mean spins, shape (N, N).

        `couplings` averages over all states alike. For strongly biased data, that asks the
        higher-order part about states that it never saw.
        """
        return fourier.couplings(self.energy, reference=self.mean_spins)

    @property
    def couplings_01(self) -> Array:
        """`couplings` for the variables x = (s + 1) / 2, shape (N, N)."""
        return 4 * self.couplings

    @property
    def fields_01(self) -> Array:
        """The fields that go with `couplings_01`, shape (N,)."""
        return 2 * (self.fields - self.couplings.sum(axis=1))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ``.npz`` file at exactly this path, atomically, for `load` to read."""
        header = {
            "format": _FORMAT,
            "version": _FORMAT_VERSION,
            "model": self.model,
            "names": self.names,
            "converged": self.converged,
            "validation": self.validation and asdict(self.validation),
            "l1": self.l1,
            "interaction_errors": list(self.interaction_errors.items()),
        }
        arrays: dict[str, Any] = {
            "header": json.dumps(header),
            "explicit_couplings": self.explicit_couplings,
            "history": self.history,
            "mean_spins": self.mean_spins,
            **({} if self.standard_errors is None else {"standard_errors": self.standard_errors}),
            **check_energy(self.energy)._asdict(),
        }
        with atomic_write(path) as stream:
            np.savez_compressed(stream, **arrays)


def _energy_from(stored: dict[str, Array]) -> Energy:
    """Rebuild through the public constructors, whose checks keep bad indices out of kernels."""
    arrays = EnergyArrays._make(stored[name] for name in EnergyArrays._fields)
    pairwise = Pairwise(arrays.couplings, arrays.fields)
    network = MLP(arrays.weights, arrays.biases, arrays.readout)
    if not len(arrays.term_values) and not len(arrays.biases):
        return pairwise
    return pairwise + network + Interactions(pairwise.n_spins, term_mapping(arrays))


def load(path: str | os.PathLike[str]) -> FitResult:
    """Read a result that `FitResult.save` wrote. Nothing in the file is unpickled.

    Raises
    ------
    ValueError
        If the file is damaged, is of another kind, or needs a newer numba_ebm.
    """
    try:
        with open(path, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            stored = dict(archive)
        header = json.loads(stored["header"].item())
        if header["format"] != _FORMAT:
            raise ValueError("unknown format")
        if header["version"] <= _FORMAT_VERSION:
            return FitResult(
                model=header["model"],
                energy=_energy_from(stored),
                explicit_couplings=stored["explicit_couplings"],
                names=tuple(header["names"]),
                history=stored["history"],
                converged=header["converged"],
                mean_spins=stored["mean_spins"],
                validation=header["validation"] and Validation(**header["validation"]),
                l1=header["l1"],
                standard_errors=stored.get("standard_errors"),
                interaction_errors={tuple(k): v for k, v in header["interaction_errors"]},
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is not a numba_ebm model file") from error
    raise ValueError(
        f"{path} has format version {header['version']}, and this numba_ebm reads up to "
        f"{_FORMAT_VERSION}; upgrade it"
    )
