"""The ``numba-ebm`` command."""

from numba_ebm.cli.main import main

__all__ = ["main"]
