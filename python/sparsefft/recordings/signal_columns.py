# SPDX-License-Identifier: GPL-3.0-or-later
"""Signals as cells of text, to as many digits as the run supports."""

from __future__ import annotations

import math

from ..tables import Columns
from .coverage import Coverage
from .rows import Signal
from .wording import fixed, utc_text


def _decimals_for(step: float) -> int:
    return min(max(0, -math.floor(math.log10(step))), 15)


def frequency_decimals(coverage: Coverage) -> int:
    """To about a tenth of a bin."""
    return max(1, _decimals_for(coverage.resolution / 2))


def signal_columns(listed: list[Signal], coverage: Coverage, has_rate: bool) -> Columns:
    if not listed:
        return {}
    time, frequency = ("s", "Hz") if has_rate else ("samples", "cycles/sample")
    # Times to a hundredth of a chunk and a tenth of the briefest signal, or better.
    briefest = max(1, min(one.sample_count for one in listed))
    time_step = min(coverage.fft_size / 100, briefest / 10) / coverage.sample_rate
    time_digits = _decimals_for(time_step) if has_rate else 0
    digits = frequency_decimals(coverage)
    drift_digits = _decimals_for(coverage.resolution**2 / 10)

    return {
        "id": [str(one.id) for one in listed],
        "start (UTC)": [utc_text(one.utc_seconds, time_digits)[11:-1] for one in listed],
        f"start ({time})": [fixed(one.start, time_digits) for one in listed],
        f"duration ({time})": [fixed(one.duration, time_digits) for one in listed],
        f"frequency ({frequency})": [fixed(one.frequency, digits) for one in listed],
        f"bandwidth ({frequency})": [_known(one.bandwidth, digits) for one in listed],
        "drift (Hz/s)" if has_rate else "drift (/sample)": [
            _known(one.drift, min(drift_digits + 1, 3)) if has_rate else _general(one.drift)
            for one in listed
        ],
        "power (dBFS)": [_known(one.power_db, 1) for one in listed],
        "SNR (dB)": [_known(one.snr_db, 1) for one in listed],
        "artefact": [one.artefact for one in listed],
    }


def _general(value: float) -> str:
    return f"{value:.2g}" if math.isfinite(value) else ""


def _known(value: float, decimals: int) -> str:
    return fixed(value, decimals) if math.isfinite(value) else ""
