# SPDX-License-Identifier: GPL-3.0-or-later
"""Parses the call, runs a command, and turns a failure into one line."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from . import analyze, bench, devices
from .messages import PROGRAM, WrongCall, tell, text_of
from .stopping import Signalled


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.13, argparse takes -1e6 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise WrongCall(f"{message} (see {self.prog} --help)")


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog=PROGRAM, description="Finds the spectral lines and bands of signals.")
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, command in {"analyze": analyze, "bench": bench, "devices": devices}.items():
        # An abbreviation that works today would break when a flag is added.
        subparser = commands.add_parser(
            name, help=command.SUMMARY, description=command.SUMMARY, allow_abbrev=False
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command line, and returns its exit status."""
    # As with any filter, `| head` ends the program quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Python has None for a stream that was closed, and print() would then use the other.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        arguments = _make_parser().parse_args(argv)
        arguments.run(arguments)
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.number if isinstance(interrupt, Signalled) else signal.SIGINT)
    except MemoryError:
        tell("error", "out of memory: choose a smaller --fft-size")
        return 1
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            signal.raise_signal(signal.SIGPIPE)
        tell("error", text_of(error))
        return 1
    except (ImportError, RuntimeError, ValueError) as error:
        tell("error", str(error))
        return 2 if isinstance(error, WrongCall) else 1
    return 0
