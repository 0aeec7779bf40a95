"""Fitted models."""

import os
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from numba_ebm import fourier
from numba_ebm.energies import (
    MLP,
    CategoricalEnergy,
    Energy,
    Interactions,
    OneHotMLP,
    Pairwise,
    Potts,
)
from numba_ebm.inference.storage import read_model, write_model
from numba_ebm.inference.validation import Validation
from numba_ebm.kernels.arrays import Array, EnergyArrays
from numba_ebm.kernels.terms import IndexSet, term_mapping


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    model: str
    energy: Any
    names: tuple[str, ...]
    history: Array
    converged: bool | None
    validation: Validation | None = None

    def _entries(self) -> dict[str, Any]:
        entries = {part.name: getattr(self, part.name) for part in fields(self)}
        entries |= entries.pop("energy")._arrays._asdict()
        return entries | {"validation": self.validation and asdict(self.validation)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ``.npz`` file at exactly this path, atomically, for `load` to read."""
        write_model(path, self._entries())

    def __repr__(self) -> str:
        state = {True: "converged", False: "not converged", None: "trained"}[self.converged]
        size, epochs = len(self.names), len(self.history)
        summary = f"The {self.model} model of {size} variables, {state} after {epochs} epochs."
        return f"{summary} {self.validation}" if self.validation else summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FitResult(Result):
    """What `fit` and `refine` return for binary data.

    Attributes
    ----------
    model : str
        "hybrid", "pairwise", "mlp" or "refined": what the energy is, whatever was asked for.
    energy : Energy
        The whole fitted energy.
    names : tuple of N str
    history : structured ndarray, shape (epochs,)
        ``epoch``, from 1; the name of its ``stage``; ``loss``, on the training samples and
        without any penalty; and ``seconds`` since the start.
    converged : bool or None
        None if the optimizer has no test of convergence, or was stopped.
    validation : Validation or None
        The verdict on the network, if the fit tuned itself.
    explicit_couplings : ndarray, shape (N, N)
        The trained J, without the network's share.
    mean_spins : ndarray, shape (N,)
        Of the data.
    l1 : float
        The strength of the L1 penalty on the couplings.
    standard_errors : ndarray, shape (N, N), or None
        Of the couplings.
    interaction_errors : dict
        From the index tuples of `interactions` to their standard errors.
    """

    energy: Energy
    explicit_couplings: Array
    mean_spins: Array
    l1: float = 0.0
    standard_errors: Array | None = None
    interaction_errors: dict[IndexSet, float] = field(default_factory=dict)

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

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interaction_errors": list(self.interaction_errors.items())}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CategoricalResult(Result):
    """What `fit` returns for an alignment or other categorical data.

    Attributes
    ----------
    model, names, history, converged, validation
        As in `FitResult`.
    energy : CategoricalEnergy
    alphabet : tuple of q str
    frequencies : ndarray, shape (L, q)
        Of the data's letters, reweighted.
    columns, residues, focus, focus_start
        As in `Alignment`; None for other data.
    """

    energy: CategoricalEnergy
    alphabet: tuple[str, ...]
    frequencies: Array
    columns: Array | None = None
    residues: Array | None = None
    focus: str | None = None
    focus_start: int | None = None

    @cached_property
    def couplings(self) -> Array:
        """The whole energy's pair blocks in the zero-sum gauge, shape (L, L, q, q)."""
        return fourier.couplings(self.energy)

    @cached_property
    def explicit_couplings(self) -> Array:
        """Like `couplings`, without the network's share."""
        return fourier.couplings(self.energy.pairwise)

    @cached_property
    def fields(self) -> Array:
        """The fields that go with `couplings`, shape (L, q)."""
        return fourier.fields(self.energy)

    @cached_property
    def frobenius_norms(self) -> Array:
        """Of the blocks of `couplings`, without an alignment's gap letter, shape (L, L)."""
        first = int(self.columns is not None and self.alphabet[0] == "-")
        blocks = self.couplings[:, :, first:, first:]
        blocks = blocks - blocks.mean(axis=2, keepdims=True)
        blocks -= blocks.mean(axis=3, keepdims=True)
        return np.sqrt(np.einsum("ijab,ijab->ij", blocks, blocks))

    @cached_property
    def contact_scores(self) -> Array:
        """`frobenius_norms` less their average product, with a zero diagonal, shape (L, L)."""
        norms = self.frobenius_norms
        means = norms.sum(axis=1) / (len(norms) - 1)
        scores = norms - np.outer(means, means) / (means.mean() or 1)
        np.fill_diagonal(scores, 0)
        return (scores + scores.T) / 2

    def mutation_effects(self, sequence: str | list[str] | None = None) -> Array:
        """log p(mutant) - log p(sequence) for every single substitution: negative is harmful.

        Parameters
        ----------
        sequence : str or list of L str, optional
            By default the focus sequence. X and gaps that are not in the alphabet are missing.

        Returns
        -------
        ndarray, shape (L, q)
        """
        if (letters := self.focus if sequence is None else sequence) is None:
            raise ValueError("there is no focus sequence; pass a sequence, or read with a focus")
        if len(letters) != len(self.names):
            raise ValueError(
                f"the sequence has {len(letters)} letters, and the model {len(self.names)} sites"
            )
        codes = {"X": -1, "-": -1} | {letter: code for code, letter in enumerate(self.alphabet)}
        if unknown := [letter for letter in letters if letter not in codes]:
            raise ValueError(f"{unknown[0]!r} is not in the alphabet {' '.join(self.alphabet)}")
        return -self.energy.substitution_energies([[codes[letter] for letter in letters]])[0]


def _build(stored: dict[str, Any]) -> Result:
    """Through the public constructors, whose checks keep bad indices out of kernels."""
    pairwise, network = (
        (stored["couplings"], stored["fields"]),
        (stored["weights"], stored["biases"], stored["readout"]),
    )
    kind: type[Result]
    if "alphabet" in stored:
        kind, energy = CategoricalResult, Potts(*pairwise) + OneHotMLP(*network)
        stored |= {"energy": energy, "alphabet": tuple(stored["alphabet"])}
    else:
        terms = term_mapping(EnergyArrays._make(stored[name] for name in EnergyArrays._fields))
        kind, stored["energy"] = FitResult, Pairwise(*pairwise)
        if terms or len(stored["biases"]):
            stored["energy"] += MLP(*network) + Interactions(len(stored["fields"]), terms)
        stored["interaction_errors"] = {
            tuple(sites): error for sites, error in stored["interaction_errors"]
        }
    stored["names"] = tuple(stored["names"])
    stored["validation"] = stored["validation"] and Validation(**stored["validation"])
    return kind(**{part.name: stored[part.name] for part in fields(kind)})


def load(path: str | os.PathLike[str]) -> Any:
    """Read a saved result. Nothing in the file is unpickled.

    Returns
    -------
    FitResult or CategoricalResult

    Raises
    ------
    ValueError
        If the file is damaged, is of another kind, or needs a newer numba_ebm.
    """
    return read_model(path, _build)
