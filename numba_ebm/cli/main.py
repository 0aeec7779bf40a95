"""Choosing the subcommand, and turning errors into one line."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from numba_ebm import DeviceError, DivergenceError, __version__
from numba_ebm.cli import demo


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see {self.prog} --help\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="numba-ebm", description="Pairwise couplings from binary data.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in {"demo": demo}.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (DeviceError, DivergenceError, MemoryError, OSError, ValueError) as error:
        print(f"numba-ebm: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("numba-ebm: interrupted", file=sys.stderr)
        return 130
    return 0
