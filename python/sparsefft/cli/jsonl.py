# SPDX-License-Identifier: GPL-3.0-or-later
"""JSON Lines: an object for each chunk."""

from __future__ import annotations

import json
import math
from typing import Any, TextIO

import numpy as np

from .. import Spectrum


def _plain(value: Any) -> Any:
    """JSON has no NaN, which stands for the levels of a chunk that was not finite."""
    if isinstance(value, np.ndarray):
        return [_plain(item) for item in value.tolist()]
    return value if math.isfinite(value) else None


class JsonLines:
    def __init__(self, out: TextIO) -> None:
        self._out = out

    def write(self, spectrum: Spectrum) -> None:
        fields = dict(vars(spectrum))
        fields["phases"] = np.angle(fields.pop("amplitudes"))
        record = {key: _plain(value) for key, value in fields.items() if value is not None}
        print(json.dumps(record, separators=(",", ":")), file=self._out, flush=True)
