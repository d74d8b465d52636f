# SPDX-License-Identifier: GPL-3.0-or-later
"""How often each kind of transmission gets its one row, and how often noise gets any."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from gnuradio import sparsefft

from ..basebands import Samples, carrier, chirps, fm, fsk, manchester, ofdm, qpsk
from ..capture import Box, Capture, boxes_of
from ..markdown import print_headings, print_row

_RATE = 250e3
_LEVELS_DB = (0, 3, 6, 10, 20, 40)
# Each with its length in seconds.
_KINDS: dict[str, tuple[Callable[..., Samples], float]] = {
    "carrier": (carrier, 0.3),
    "FM": (fm, 0.3),
    "QPSK, 9,600 Bd": (partial(qpsk, baud=9600), 0.1),
    "QPSK, 50,000 Bd": (partial(qpsk, baud=50e3), 0.002),
    "GFSK, 9,600 Bd": (partial(fsk, baud=9600, deviation_hz=4800, cutoff_hz=7e3), 0.02),
    "FSK, tones 60 kHz apart": (partial(fsk, baud=2e3, deviation_hz=30e3, cutoff_hz=8e3), 0.05),
    "on-off keying, 2,000 Bd": (partial(manchester, baud=2e3), 0.05),
    "OFDM": (ofdm, 0.1),
    "chirps, 62.5 kHz": (partial(chirps, width_hz=62.5e3, chips=128), 0.1),
}


def _rows_of(samples: Samples) -> list[Box]:
    found = sparsefft.analyze(samples, sample_rate=_RATE, backend="cpu", random_seed=1)
    return boxes_of(found.signals)


def _has_one_row(rng: np.random.Generator, kind: str, snr_db: float) -> bool:
    modulation, seconds = _KINDS[kind]
    capture = Capture(rng, _RATE, 0.6)
    hz = rng.choice((-1, 1)) * rng.uniform(40e3, 80e3)
    capture.send(modulation, hz, snr_db, rng.uniform(0.05, 0.25), seconds)
    rows = _rows_of(capture.samples)
    return capture.right_rows(rows) == len(rows) == 1


def report_transmissions(captures: int) -> None:
    rng = np.random.default_rng(1)
    print_headings("kind", "length (ms)", *(f"{level} dB" for level in _LEVELS_DB))
    for kind, (_, seconds) in _KINDS.items():
        shares = (
            np.mean([_has_one_row(rng, kind, level) for _ in range(captures)])
            for level in _LEVELS_DB
        )
        print_row(kind, f"{1e3 * seconds:g}", *(f"{share:.0%}" for share in shares))

    seconds = 8
    in_complex = in_real = 0
    for _ in range(captures):
        samples = Capture(rng, _RATE, seconds).samples
        in_complex += len(_rows_of(samples))
        in_real += len(_rows_of(samples.real))
    print(
        f"\nIn {captures * seconds} s of white noise alone there were {in_complex} rows, "
        f"and {in_real} in its real part."
    )
