# SPDX-License-Identifier: GPL-3.0-or-later
"""What the command says on standard error."""

import re
import sys
from contextlib import suppress

from ..recordings.errors import OptionError
from ..recordings.wording import printable

PROGRAM = "gr_sparsefft"

WrongCall = OptionError

_OPTION = re.compile(
    "`(format|sample_rate|center_freq|channel|conjugate|start|duration|fft_size|resolution"
    "|hold|ppm|min_snr_db|dynamic_range_db|min_burst|csv|sigmf)`"
)


def tell(kind: str, text: str) -> None:
    text = _OPTION.sub(lambda match: "--" + match[1].replace("_", "-"), text)
    # The terminal may have gone, which is no reason to give up the outputs.
    with suppress(OSError):
        print(f"{PROGRAM}: {kind}: {printable(text)}", file=sys.stderr)


def text_of(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return place + (error.strerror or str(error))
