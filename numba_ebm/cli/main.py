"""Choosing the subcommand, and turning errors into one line."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from numba_ebm import DeviceError, DivergenceError, __version__
from numba_ebm.cli import demo, fit, sample


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see {self.prog} --help\n")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"numba-ebm: warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="numba-ebm", description="Pairwise couplings from binary or categorical data."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in {"fit": fit, "sample": sample, "demo": demo}.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.run(options)
    except (DeviceError, DivergenceError, ImportError, MemoryError, OSError, ValueError) as error:
        print(f"numba-ebm: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(
            "numba-ebm: interrupted",
            *getattr(interrupt, "__notes__", ()),
            sep="; ",
            file=sys.stderr,
        )
        return 130
    return 0
