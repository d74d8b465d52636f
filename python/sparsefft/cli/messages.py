# SPDX-License-Identifier: GPL-3.0-or-later
"""What the command says on standard error."""

import re
import sys

from ..recordings.errors import OptionError
from ..recordings.wording import printable

PROGRAM = "gr_sparsefft"

WrongCall = OptionError

_OPTION = re.compile(
    "`(format|sample_rate|center_freq|channel|conjugate|start|duration|fft_size|resolution"
    "|hold|ppm|min_snr_db|min_burst|csv|sigmf)`"
)


def tell(kind: str, text: str) -> None:
    text = _OPTION.sub(lambda match: "--" + match[1].replace("_", "-"), text)
    print(f"{PROGRAM}: {kind}: {printable(text)}", file=sys.stderr)
