"""The `clustermetrics` command: flags in, public calls, tables out."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..experiments._markup import one_line
from .commands import COMMANDS
from .wording import in_flags


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"clustermetrics: error: {one_line(message)}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    # Without abbreviations, a new flag can never break a script.
    parser = _Parser(
        "clustermetrics", description="Fast, exact clustering scores.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, (summary, add_arguments) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_arguments(command)
        command.set_defaults(parser=command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Notes are held back until it succeeds, so that an error is one line."""
    args = build_parser().parse_args(arguments)
    notes: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            output = importlib.import_module(f"{__name__}.{args.command}").run(args, notes)
        notes += dict.fromkeys(f"warning: {warning.message}" for warning in caught)
        sys.stderr.writelines(f"{in_flags(one_line(note), args.parser)}\n" for note in notes)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as the input is
        print(output, end="", flush=True)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return 141
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        message = "Out of memory." if isinstance(error, MemoryError) else one_line(str(error))
        print(f"clustermetrics: error: {in_flags(message, args.parser)}", file=sys.stderr)
        return 1
    return 0
