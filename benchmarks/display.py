# SPDX-License-Identifier: GPL-3.0-or-later
"""What the display costs while packets come in, painted off screen from made-up messages."""

from __future__ import annotations

import argparse
import os
import resource
import time
from typing import Any

import numpy as np
import pmt
from gnuradio import sparsefft
from PyQt5.QtWidgets import QApplication

from .markdown import print_headings, print_row

_RATE = 2.4e6
_CENTER = 868e6
_CHUNK = 240_000  # One for each update, at the default period.
_CHANNELS = 2048
_PACKET_SAMPLES = 12_000
_PACKET_HZ = 40e3
_WINDOW = (1280, 800)


def _dictionary(**fields: Any) -> Any:
    message = pmt.make_dict()
    for key, value in fields.items():
        converted = pmt.from_uint64(value) if isinstance(value, int) else pmt.to_pmt(value)
        message = pmt.dict_add(message, pmt.intern(key), converted)
    return message


def _spectrum(chunk: int, rng: np.random.Generator) -> Any:
    lines = np.linspace(-1e6, 1e6, 10)
    lows = _CENTER + rng.uniform(-1.1e6, 1.1e6, 10)
    levels_db = np.full(10, -40, np.float32)
    mean_db = rng.normal(-104, 0.5, _CHANNELS).astype(np.float32)
    return _dictionary(
        start=chunk * _CHUNK,
        fft_size=_CHUNK,
        estimated_sparsity=len(lines),
        sample_rate=_RATE,
        center_freq=_CENTER,
        noise_db=-40.0,
        min_snr_db=-20.0,
        frequencies=_CENTER + lines,
        amplitudes=np.zeros(10, np.complex64),
        power_db=levels_db,
        snr_db=levels_db + 40,
        band_low=lows,
        band_high=lows + _PACKET_HZ,
        band_power_db=levels_db,
        floor_db=np.full(256, -40, np.float32),
        measured_mean_db=mean_db,
        measured_max_db=mean_db + rng.normal(8, 1, _CHANNELS).astype(np.float32),
        measured_low=_CENTER - _RATE / 2,
        measured_step=_RATE / _CHANNELS,
    )


def _events(chunk: int, count: int, rng: np.random.Generator) -> list[Any]:
    events = []
    for index in range(count):
        first = chunk * _CHUNK + index * _CHUNK // count
        frequency = _CENTER + rng.uniform(-1.1e6, 1.1e6)
        packet = _dictionary(
            id=chunk * count + index,
            start=first / _RATE,
            duration=_PACKET_SAMPLES / _RATE,
            sample_start=first,
            sample_count=_PACKET_SAMPLES,
            frequency=frequency,
            bandwidth=_PACKET_HZ,
            low=frequency - _PACKET_HZ / 2,
            high=frequency + _PACKET_HZ / 2,
            center_freq=_CENTER,
            power_db=rng.uniform(-50, -20),
        )
        for kind in "appeared", "ended":
            events.append(pmt.dict_add(packet, pmt.intern("event"), pmt.intern(kind)))
    return events


def _measure(packets_a_second: int, seconds: float) -> None:
    rng = np.random.default_rng(1)
    display = sparsefft.display(update_seconds=60)
    display.widget().resize(*_WINDOW)
    display.widget().show()
    costs_ms, peaks_mib = [], []
    for chunk in range(round(seconds * _RATE / _CHUNK)):
        events = _events(chunk, round(packets_a_second * _CHUNK / _RATE), rng)
        spectrum = _spectrum(chunk, rng)
        began = time.process_time()
        display.msg_handlers[pmt.intern("spectrum")](spectrum)
        for event in events:
            display.msg_handlers[pmt.intern("events")](event)
        display.widget().refresh()
        # The first pass lays out, and the second paints.
        QApplication.processEvents()
        QApplication.processEvents()
        costs_ms.append(1000 * (time.process_time() - began))
        peaks_mib.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    display.widget().close()
    # By the last quarter, the waterfall and the list are full.
    last = 3 * len(costs_ms) // 4
    print_row(
        packets_a_second,
        f"{np.median(costs_ms[last:]):.0f} ms",
        f"{np.quantile(costs_ms[last:], 0.99):.0f} ms",
        f"{peaks_mib[-1] - peaks_mib[last]:.1f} MiB",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of stream, for each row")
    parser.add_argument(
        "--packets", type=int, nargs="+", default=[0, 100, 1000], help="a second"
    )
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be 1 or more")
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    print_headings(
        "packets a second", "CPU for an update", "99th percentile", "growth in the last quarter"
    )
    for packets in arguments.packets:
        _measure(packets, arguments.seconds)
    application.quit()


if __name__ == "__main__":
    main()
