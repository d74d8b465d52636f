# SPDX-License-Identifier: GPL-3.0-or-later
"""The tables for people: of signals or of channels, and the limits of the run."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..recordings.coverage import Coverage
from ..recordings.recording import Recording
from ..recordings.rows import Signal, strongest
from ..recordings.signal_columns import frequency_decimals, signal_columns
from ..recordings.wording import fixed
from ..sparsefft_python import MultiGPUConfig
from ..tables import aligned


def signal_table(signals: list[Signal], most: int, coverage: Coverage, has_rate: bool) -> str:
    if not signals:
        return "No signals were found."
    listed = strongest(signals, most)
    lines = aligned(signal_columns(listed, coverage, has_rate))
    if weaker := len(signals) - len(listed):
        lines.append(f"and {weaker:,} weaker: --max-signals 0 lists all")
    return "\n".join(lines)


def channel_table(channels: NDArray[np.void], coverage: Coverage, has_rate: bool) -> str:
    if len(channels) == 0:
        return "No signals were found."
    unit, digits = "Hz" if has_rate else "cycles/sample", frequency_decimals(coverage)
    columns = {
        f"frequency ({unit})": [fixed(one, digits) for one in channels["frequency"]],
        f"bandwidth ({unit})": [fixed(one, digits) for one in channels["bandwidth"]],
        "count": [f"{one:,}" for one in channels["count"]],
        "power (dBFS)": [fixed(one, 1) for one in channels["power_db"]],
        "occupancy (%)": [fixed(100 * one, 2) for one in channels["occupancy"]],
    }
    return "\n".join(aligned(columns))


def limits(coverage: Coverage, recording: Recording, names_plan: bool) -> str:
    has_rate = recording.sample_rate is not None
    span = map(recording.periods_at, (coverage.sample_start, coverage.sample_end))
    time, frequency = ("s", "Hz") if has_rate else ("samples", "cycles/sample")
    rate = coverage.sample_rate
    first, end, burst = (
        f"{samples / rate:.4g}"
        if has_rate and samples < 1e4 * rate
        else f"{samples / rate:,.0f}"
        for samples in (*span, coverage.min_burst)
    )
    plan = f", by the {coverage.algorithm} plan" if names_plan else ""
    lines = [
        f"{first} to {end} {time} in {coverage.chunks:,} chunk(s) of {coverage.fft_size:,} "
        f"samples{plan}. Noise {fixed(coverage.noise_db, 1)} dBFS.",
        f"Resolution {coverage.resolution:.4g} {frequency}, "
        f"weakest line {coverage.min_snr_db:.1f} dB over the total noise, "
        f"shortest burst {burst} {time}.",
    ]
    if coverage.dynamic_range_db < MultiGPUConfig().dynamic_range_db:
        lines.append(f"Dynamic range {coverage.dynamic_range_db:g} dB.")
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
