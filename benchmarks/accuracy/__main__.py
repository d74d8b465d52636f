# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures detection, errors, false lines and speed, and draws the docs' figures."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .picture import draw_detections
from .reports import (
    report_detection,
    report_drift,
    report_false_lines,
    report_frequency_error,
    report_packets,
    report_speed,
)
from .transmissions import report_transmissions

PARTS = (
    "transmissions",
    "detection",
    "frequency-error",
    "false-lines",
    "drift",
    "packets",
    "picture",
    "speed",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark accuracy", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--folder", type=Path, default=Path(__file__).parents[2] / "docs" / "images"
    )
    parser.add_argument("--chunks", type=int, default=1250, help="for each point or cell")
    arguments = parser.parse_args()
    folder, chunks = arguments.folder, arguments.chunks
    folder.mkdir(parents=True, exist_ok=True)

    met = True
    if "transmissions" in arguments.parts:
        report_transmissions(max(chunks // 50, 1))
    if "detection" in arguments.parts:
        met &= report_detection(chunks, folder / "detection.png")
    if "frequency-error" in arguments.parts:
        met &= report_frequency_error(chunks, folder / "frequency-error.png")
    if "false-lines" in arguments.parts:
        met &= report_false_lines(chunks)
    if "drift" in arguments.parts:
        met &= report_drift(chunks)
    if "packets" in arguments.parts:
        report_packets(chunks)
    if "picture" in arguments.parts:
        draw_detections(folder / "detections.png")
    if "speed" in arguments.parts:
        report_speed(folder / "speed.png")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
