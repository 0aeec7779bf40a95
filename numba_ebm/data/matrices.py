"""Matrices in NumPy's and MATLAB's files."""

import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from numba_ebm.data.grid import Grid, as_grid
from numba_ebm.extras import require

SUFFIXES = (".npy", ".npz", ".mat")


def _hdf5_variables(path: Path) -> dict[str, Any]:
    variables = {}
    with require("h5py", "matlab", "MATLAB v7.3 files").File(path) as file:
        for name, item in file.items():
            if "MATLAB_sparse" in item.attrs and "data" in item:
                shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
                parts = tuple(item[part][()] for part in ("data", "ir", "jc"))
                variables[name] = scipy.sparse.csc_array(parts, shape)
            elif hasattr(item, "dtype") and item.attrs.get("MATLAB_class") != b"char":
                variables[name] = np.transpose(item[()])  # MATLAB stores columns first
    return variables


def _variables(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".mat":
        is_hdf5 = scipy.io.matlab.matfile_version(path)[0] == 2
        return _hdf5_variables(path) if is_hdf5 else scipy.io.loadmat(path)
    with path.open("rb") as stream:
        loaded = np.load(stream)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        is_sparse = {"format", "shape", "data"} <= loaded.keys()
        return {path.stem: scipy.sparse.load_npz(path)} if is_sparse else dict(loaded)


def read_matrix(path: Path, variable: str | None) -> Grid:
    path.stat()  # a missing file is not a damaged one
    try:
        variables = _variables(path)
    except (
        EOFError,
        IndexError,
        OSError,
        ValueError,
        scipy.io.matlab.MatReadError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(
            f"{path} is not a readable {path.suffix} file of plain arrays ({error})"
        ) from error
    matrices = {
        name: value
        for name, value in variables.items()
        if getattr(value, "ndim", 0) == 2 and min(value.shape) > 1 and value.dtype.kind in "biufSU"
    }
    if not matrices:
        raise ValueError(f"{path} holds no matrix of at least two rows and two columns")
    if variable is None and len(matrices) == 1:
        (variable,) = matrices
    if variable not in matrices:
        held = ", ".join(f"{name} {value.shape}" for name, value in matrices.items())
        raise ValueError(f"{path} holds {held}; choose with --variable, or variable= in read_table")
    grid = as_grid(matrices[variable])
    return replace(grid, notes=(f"The matrix is {variable!r}, of shape {grid.cells.shape}.",))
