# SPDX-License-Identifier: GPL-3.0-or-later
"""The tables for people: of signals or of channels, and the limits of the run."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..recordings.coverage import Coverage
from ..recordings.rows import Signal, strongest
from ..recordings.wording import fixed, utc_text


def _decimals_for(step: float) -> int:
    return min(max(0, -math.floor(math.log10(step))), 15)


def _frequency_decimals(coverage: Coverage) -> int:
    """To about a tenth of a bin."""
    return max(1, _decimals_for(coverage.resolution / 2))


def _aligned(columns: dict[str, list[str]]) -> list[str]:
    """A column of empty cells is left out."""
    cells = [[title, *column] for title, column in columns.items() if any(column)]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def signal_table(signals: list[Signal], most: int, coverage: Coverage, has_rate: bool) -> str:
    if not signals:
        return "No signals were found."
    time, frequency = ("s", "Hz") if has_rate else ("samples", "cycles/sample")
    listed = strongest(signals, most)
    # Times to a hundredth of a chunk and a tenth of the briefest signal, or better.
    briefest = max(1, min(one.sample_count for one in listed))
    time_step = min(coverage.fft_size / 100, briefest / 10) / coverage.sample_rate
    time_digits = _decimals_for(time_step) if has_rate else 0
    digits = _frequency_decimals(coverage)
    drift_digits = _decimals_for(coverage.resolution**2 / 10)

    columns = {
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
    lines = _aligned(columns)
    if weaker := len(signals) - len(listed):
        lines.append(f"and {weaker:,} weaker: --max-signals 0 lists all")
    return "\n".join(lines)


def channel_table(channels: NDArray[np.void], coverage: Coverage, has_rate: bool) -> str:
    if len(channels) == 0:
        return "No signals were found."
    unit, digits = "Hz" if has_rate else "cycles/sample", _frequency_decimals(coverage)
    columns = {
        f"frequency ({unit})": [fixed(one, digits) for one in channels["frequency"]],
        f"bandwidth ({unit})": [fixed(one, digits) for one in channels["bandwidth"]],
        "count": [f"{one:,}" for one in channels["count"]],
        "power (dBFS)": [fixed(one, 1) for one in channels["power_db"]],
        "occupancy (%)": [fixed(100 * one, 2) for one in channels["occupancy"]],
    }
    return "\n".join(_aligned(columns))


def _general(value: float) -> str:
    return f"{value:.2g}" if math.isfinite(value) else ""


def _known(value: float, decimals: int) -> str:
    return fixed(value, decimals) if math.isfinite(value) else ""


def limits(coverage: Coverage, has_rate: bool, names_plan: bool) -> str:
    time, frequency = ("s", "Hz") if has_rate else ("samples", "cycles/sample")
    rate = coverage.sample_rate
    first, end, burst = (
        f"{samples / rate:.4g}"
        if has_rate and samples < 1e4 * rate
        else f"{samples / rate:,.0f}"
        for samples in (coverage.sample_start, coverage.sample_end, coverage.min_burst)
    )
    plan = f", by the {coverage.algorithm} plan" if names_plan else ""
    lines = [
        f"{first} to {end} {time} in {coverage.chunks:,} chunk(s) of {coverage.fft_size:,} "
        f"samples{plan}. Noise {fixed(coverage.noise_db, 1)} dBFS.",
        f"Resolution {coverage.resolution:.4g} {frequency}, "
        f"weakest line {coverage.min_snr_db:.1f} dB SNR, shortest burst {burst} {time}.",
    ]
    if (share := coverage.samples_read / (coverage.sample_end - coverage.sample_start)) < 0.99:
        lines.append(
            f"{100 * share:.2g}% of the samples were read: a smaller --min-burst asks for "
            "shorter bursts."
        )
    if coverage.unlisted_lines:
        lines.append(
            f"A chunk had up to {coverage.unlisted_lines:,} weaker line(s) more: "
            "--sparsity makes room for them."
        )
    return "\n".join(lines)
