"""Finished data sets and runs, one file each, named by the key of their settings."""

import os
import uuid
from pathlib import Path

import numpy as np

from reproduce.settings import Data, Run
from reproduce.tasks import Arrays


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, item: Data | Run) -> Path:
        return self.folder / f"{item.key}.npz"

    def __contains__(self, item: Data | Run) -> bool:
        return self._path(item).exists()

    def __getitem__(self, item: Data | Run) -> Arrays:
        with np.load(self._path(item)) as archive:
            return dict(archive)

    def __setitem__(self, item: Data | Run, arrays: Arrays) -> None:
        # The file gets its name only once it is whole, so a kill cannot leave half a result.
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        with partial.open("wb") as stream:
            np.savez_compressed(stream, **arrays)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(self._path(item))

    def final_errors(self, runs: list[Run], couplings: str = "reconstructed") -> list[float]:
        """Of those runs that have finished."""
        return [self[run][couplings][-1] for run in runs if run in self]
