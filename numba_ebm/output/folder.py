"""The folder of results: checked before a fit, and filled after it."""

import tempfile
from pathlib import Path

from numba_ebm.files import atomic_write

MODEL = "model.npz"
REPORT = "report.html"
_RESULTS = (
    *(
        MODEL,
        REPORT,
        "couplings.csv",
        "couplings_01.csv",
        "couplings_around_data.csv",
        "fields.csv",
    ),
    *("edges.csv", "interactions.csv", "contacts.csv", "mutation_effects.csv"),
    *("plmc.couplings", "ccmpred.mat"),
)


def prepare(folder: Path, data: Path, force: bool) -> None:
    existing = [folder / name for name in _RESULTS if (folder / name).exists()]
    if any(path.samefile(data) for path in existing):
        raise ValueError(f"the results would overwrite {data}; choose another folder")
    if existing and not force:
        raise FileExistsError(f"{existing[0]} exists; choose another folder, or pass --force")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot write to the folder {folder}: {error.strerror}") from error


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        with atomic_write(folder / name) as stream:
            stream.write(text.encode())


def remove_others(folder: Path, kept: list[str]) -> None:
    """An earlier fit's files would pass for this one's."""
    for name in set(_RESULTS) - set(kept):
        (folder / name).unlink(missing_ok=True)
