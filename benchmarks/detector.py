# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists the transmissions in busy captures on one core, beside a SciPy spectrogram detector."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from gnuradio import sparsefft

from .busy_scene import SAMPLE_RATE, busy_scene
from .capture import Box, Capture, boxes_of
from .markdown import print_headings, print_row
from .scipy_detector import list_signals

_LEVELS_DB = ((12, 30), (4, 10))
# Under the scene's shortest packet.
_MIN_BURST_S = 0.012
_RUNS = 3

# Gives the rows, and how many samples were read.
Lister = Callable[[Capture], tuple[list[Box], int]]


@dataclass
class Tally:
    sent: int = 0
    rows: int = 0
    right: int = 0
    shares_read: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def add(self, scene: Capture, lister: Lister) -> None:
        times = []
        for _ in range(_RUNS):
            began = time.perf_counter()
            rows, samples_read = lister(scene)
            times.append(time.perf_counter() - began)
        self.seconds.append(min(times))
        self.shares_read.append(samples_read / len(scene.samples))
        self.sent += len(scene.sent)
        self.rows += len(rows)
        self.right += scene.right_rows(rows)


def _analyzed(scene: Capture, **options: int) -> tuple[list[Box], int]:
    found = sparsefft.analyze(
        scene.samples, sample_rate=SAMPLE_RATE, backend="cpu", max_devices=1, **options
    )
    return boxes_of(found.signals), found.coverage.samples_read


_LISTERS: dict[str, Lister] = {
    "analyze": _analyzed,
    f"analyze, min_burst of {1e3 * _MIN_BURST_S:g} ms": partial(
        _analyzed, min_burst=int(_MIN_BURST_S * SAMPLE_RATE)
    ),
    "SciPy": lambda scene: (list_signals(scene.samples, SAMPLE_RATE), len(scene.samples)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=int, default=6, help="at each range of levels")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.captures < 1:
        parser.error(f"--captures ({arguments.captures}) must be 1 or more")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    rng = np.random.default_rng(arguments.seed)

    print_headings(
        "SNR (dB)", "detector", "found", "rows right", "samples read", "time (ms)", "x SciPy"
    )
    for levels_db in _LEVELS_DB:
        tallies = {name: Tally() for name in _LISTERS}
        for _ in range(arguments.captures):
            scene = busy_scene(rng, snr_db=levels_db)
            for name, lister in _LISTERS.items():
                tallies[name].add(scene, lister)
        for name, tally in tallies.items():
            print_row(
                "{} to {}".format(*levels_db),
                name,
                f"{tally.right} of {tally.sent}",
                f"{tally.right} of {tally.rows}",
                f"{np.mean(tally.shares_read):.0%}",
                f"{1e3 * np.median(tally.seconds):.0f}",
                f"{np.median(np.divide(tallies['SciPy'].seconds, tally.seconds)):.1f}",
            )


if __name__ == "__main__":
    main()
