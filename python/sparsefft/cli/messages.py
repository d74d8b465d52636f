# SPDX-License-Identifier: GPL-3.0-or-later
"""What the command says on standard error."""

import sys

PROGRAM = "gr_sparsefft"


class WrongCall(ValueError):
    """The fault lies in the flags, not in the file or the machine."""


def printable(text: str) -> str:
    """Escapes control characters, so that a file's name cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def tell(kind: str, text: str) -> None:
    print(f"{PROGRAM}: {kind}: {printable(text)}", file=sys.stderr)
