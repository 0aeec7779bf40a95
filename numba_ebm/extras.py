"""Importing a library that comes with an extra."""

import importlib
from types import ModuleType


def require(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'{purpose} need the extra "{extra}"; install numba_ebm with pip install ".[{extra}]"'
        ) from error
