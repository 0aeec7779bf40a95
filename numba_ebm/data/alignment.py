"""Sequence alignments: inserts, the focus sequence, the alphabet and reweighting."""

import io
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from numba_ebm.checks import one_of, real_number
from numba_ebm.data.blocks import row_blocks
from numba_ebm.data.datasets import MAX_LETTERS, Categorical
from numba_ebm.extras import require
from numba_ebm.files import open_text
from numba_ebm.kernels.arrays import Array
from numba_ebm.kernels.cpu.letters import count_neighbours

_FILE_NAME = re.compile(r"\.(a[23]m|afa|aln|f[an]?a|fas|fasta|mfa|st[hko]|stockholm)(\.gz)?$", re.I)
ALPHABETS = {"protein": "ACDEFGHIKLMNPQRSTVWY", "rna": "ACGU", "dna": "ACGT"}
MAX_COLUMNS = 5000

_ANNOTATIONS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp")  # HH-suite's rows that are no sequences
_INSERT = re.compile("[a-z.]")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Alignment(Categorical):
    """A `Categorical` of sequences. Its ``weights`` sum to the effective number of sequences.

    Attributes
    ----------
    columns : ndarray of int, shape (L,)
        Each site's column in the file, from 1. In A3M, inserts are not counted.
    residues : ndarray of int, shape (L,)
        Each site's residue number in the focus sequence; without one, its place from 1.
    focus : str or None
        The focus sequence's letters at the sites.
    focus_start : int
        The number of its first residue.
    families : ndarray of int, shape (M,)
        Similar sequences share a number, and stay on one side of a held-out split.
    """

    columns: Array
    residues: Array
    focus: str | None
    focus_start: int
    families: Array


def is_alignment(path: Path) -> bool:
    """By its suffix, or by how it starts."""
    with path.open("rb") as stream:
        return bool(_FILE_NAME.search(path.name)) or stream.read(11).startswith(
            (b">", b"# STOCKHOLM")
        )


def _parse(path: Path) -> list[tuple[str, str]]:
    fasta, blocks = (
        require(f"Bio.{name}", "protein", "alignments") for name in ("SeqIO.FastaIO", "AlignIO")
    )
    with open_text(path) as stream:
        text = stream.read().replace("\0", "").strip()  # MMseqs2 ends its A3M with a NUL
    if kind := {"# STOCK": "stockholm", "CLUSTAL": "clustal"}.get(text[:7]):
        try:
            return [(record.id, str(record.seq)) for record in blocks.read(io.StringIO(text), kind)]
        except ValueError as error:
            raise ValueError(
                f"{path} is not one {kind.title()} alignment of rows of equal length: {error}"
            ) from error
    if re.fullmatch(r"[A-Za-z.\-\n]+", text):  # CCMpred's input: one sequence a line
        return [(str(number), line) for number, line in enumerate(text.split(), 1)]
    records = fasta.SimpleFastaParser(io.StringIO(text))
    return [(title.split()[0] if title else "", "".join(row.split())) for title, row in records]


def _records(path: Path) -> tuple[list[str], list[str]]:
    records = [
        (name, text.removesuffix("*")) for name, text in _parse(path) if name not in _ANNOTATIONS
    ]
    if len(records) < 2:
        raise ValueError(
            f"{path} holds {len(records)} sequences in FASTA, A2M, A3M or Stockholm form; "
            "a fit needs more"
        )
    for name, text in records:
        if stray := re.search(r"[^A-Za-z.\-]", text):
            raise ValueError(
                f"sequence {name!r} holds {stray[0]!r}, which is neither a letter nor a gap"
            )
    return [name for name, _ in records], [text for _, text in records]


def _matrix(texts: list[str]) -> Array:
    return np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), -1)


def _match_columns(names: list[str], texts: list[str], focus: int) -> tuple[Array, Array, Array]:
    """Upper-case characters without inserts, their columns, and their places in the focus text."""
    matches = [_INSERT.sub("", text) for text in texts]
    is_rectangle = len({*map(len, texts)}) == 1
    is_padded = is_rectangle and any("." in text for text in texts)
    if len({*map(len, matches)}) == 1 and matches[0].strip("-") and not is_padded:
        places = np.array([i for i, letter in enumerate(texts[focus]) if not _INSERT.match(letter)])
        return _matrix(matches), (places if is_rectangle else np.arange(len(places))) + 1, places
    if not is_rectangle:
        lengths = [*map(len, matches if any(match.strip("-") for match in matches) else texts)]
        usual = np.bincount(lengths).argmax()
        odd = next(i for i, length in enumerate(lengths) if length != usual)
        raise ValueError(
            f"the sequences are not aligned: {names[odd]!r} has {lengths[odd]} columns without its "
            f"inserts, and most have {usual}"
        )
    # Here lower case and dots also stand for letters and gaps, unless a whole column is such.
    given, upper = _matrix(texts), _matrix([text.upper().replace(".", "-") for text in texts])
    has_upper = ((given == upper) & (given != ord("-"))).any(axis=0)
    places = np.flatnonzero(has_upper | (given == upper).all(axis=0) | ~has_upper.any())
    return upper[:, places], places + 1, places


def _focus_row(names: list[str], focus: str) -> int:
    for shorten in (str, lambda name: name.split("/")[0]):
        if matching := {name for name in names if shorten(name) == focus}:
            if len(matching) > 1:
                raise ValueError(
                    f"the focus {focus!r} could be any of {', '.join(sorted(matching)[:5])}"
                )
            return names.index(matching.pop())
    raise ValueError(
        f"the focus {focus!r} is not in the alignment, whose first sequence is {names[0]!r}"
    )


def _letter_codes(characters: Array, alphabet: str | None, has_gap: bool) -> tuple[Array, str]:
    """The code of each character, and the alphabet."""
    if alphabet is None:
        tally = np.bincount(characters.ravel(), minlength=128)
        is_nucleic = tally[list(b"ACGTUN")].sum() >= 0.97 * tally[ord("A") :].sum()
        alphabet = (
            ("rna" if tally[ord("U")] > tally[ord("T")] else "dna") if is_nucleic else "protein"
        )
    letters = "-" * has_gap + ALPHABETS.get(alphabet.lower(), alphabet.upper().replace("-", ""))
    if not (
        re.fullmatch("-?[A-Z]+", letters) and 2 <= len(set(letters)) == len(letters) <= MAX_LETTERS
    ):
        raise ValueError(
            f'alphabet must be "protein", "rna", "dna" or distinct letters, not {alphabet!r}'
        )
    codes = np.full(128, -1, np.int8)
    codes[list(letters.encode())] = np.arange(len(letters))
    if alphabet.lower() in ("rna", "dna"):
        codes[list(b"TU")] = len(letters) - 1
    return codes, letters


def sequence_weights(codes: Array, identity: float) -> tuple[Array, Array]:
    """One over the number of sequences at least this identical to each, and its family."""
    keys = np.ascontiguousarray(codes).view(f"V{codes.shape[1]}").ravel()
    _, rows, inverse, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    columns, found = codes[rows].T.copy(), np.empty((len(rows), 2), np.int64)
    least_matches = math.ceil(identity * codes.shape[1] - 1e-9)
    for block in row_blocks(len(rows), columns.size // 2**13 + 1):
        count_neighbours(columns, counts, least_matches, block.start, block.stop, found)
    families = found[:, 1]
    while (families[families] != families).any():
        families = families[families]
    return 1 / found[inverse, 0], families[inverse]


def read_alignment(
    path: str | os.PathLike[str],
    focus: str | None = None,
    *,
    alphabet: str | None = None,
    gaps: str = "ignore",
    identity: float | None = 0.8,
) -> Alignment:
    """Read FASTA, A2M, A3M or Stockholm, gzipped or not. Needs the extra ``protein``.

    Inserts are dropped. Letters outside the alphabet, such as X, B and Z, are missing.

    Parameters
    ----------
    path : path
    focus : str, optional
        A sequence's name, with or without its ``/start-end``. Only the columns in which it has a
        residue are kept, and they take its residue numbers.
    alphabet : {"protein", "rna", "dna"} or str, optional
        Or the letters themselves. By default it is told from the sequences.
    gaps : {"ignore", "state"}
        Whether a gap is missing, as with plmc's ``-g``, or one more letter.
    identity : float or None
        Each sequence weighs one over the number that are at least this identical to it. With
        None, each weighs 1.

    Returns
    -------
    Alignment
    """
    has_gap = one_of("gaps", gaps, ("ignore", "state")) == "state"
    if identity is not None and real_number("identity", identity) > 1:
        raise ValueError(f"identity is a share, at most 1, not {identity}")
    names, texts = _records(Path(path))
    row = 0 if focus is None else _focus_row(names, focus)
    characters, columns, places = _match_columns(names, texts, row)
    residues, start, letters_in_focus = np.arange(len(columns)) + 1, 1, None
    if focus is not None:
        start = int(span[1]) if (span := re.search(r"/(\d+)-\d+$", names[row])) else 1
        numbers = start - 1 + np.cumsum([letter.isalpha() for letter in texts[row]])
        kept = characters[row] != ord("-")
        characters, columns, residues = characters[:, kept], columns[kept], numbers[places[kept]]
    if not 2 <= len(columns) <= MAX_COLUMNS:
        raise ValueError(f"an alignment has 2 to {MAX_COLUMNS} columns, not {len(columns)}")

    by_character, letters = _letter_codes(characters, alphabet, has_gap)
    codes = by_character[characters]
    if focus is not None:
        letters_in_focus = "".join(letters[code] if code >= 0 else "X" for code in codes[row])
    weights, families = sequence_weights(codes, identity or 1.0)
    weights = weights if identity else np.ones(len(codes))
    notes = (
        f"Gaps are {'a letter' if has_gap else 'missing'}.",
        f"There are {weights.sum():,.1f} effective sequences.",
    )
    labels = tuple(
        f"{letter}{number}".strip()
        for letter, number in zip(letters_in_focus or " " * len(columns), residues, strict=True)
    )
    return Alignment(
        codes,
        tuple(letters),
        labels,
        weights,
        notes,
        columns=columns,
        residues=residues,
        focus=letters_in_focus,
        focus_start=start,
        families=families,
    )
