"""The model file: an ``.npz`` archive of arrays, with one JSON header and no pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from numba_ebm.files import atomic_write

_FORMAT = "numba_ebm"
_VERSION = 1

Loaded = TypeVar("Loaded")


def write_model(path: str | os.PathLike[str], entries: dict[str, Any]) -> None:
    """Arrays become members of the archive, and everything else goes into the header."""
    arrays: dict[str, Any] = {
        name: value for name, value in entries.items() if isinstance(value, np.ndarray)
    }
    header = {"format": _FORMAT, "version": _VERSION}
    header |= {name: value for name, value in entries.items() if name not in arrays}
    with atomic_write(path) as stream:
        np.savez_compressed(stream, header=json.dumps(header), **arrays)


def read_model(path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Loaded]) -> Loaded:
    try:
        with open(path, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            header = json.loads(archive["header"].item())
            if header["format"] != _FORMAT:
                raise ValueError("unknown format")
            if header["version"] <= _VERSION:
                return build(header | dict(archive))
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        NotImplementedError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"{path} is damaged, or is not a numba_ebm model file") from error
    raise ValueError(
        f"{path} has format version {header['version']}, and this numba_ebm reads up to "
        f"{_VERSION}; upgrade it"
    )
