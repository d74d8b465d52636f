# SPDX-License-Identifier: GPL-3.0-or-later
"""The slowest chunk of the default plan, over any number of lines, beside the dense plan."""

from __future__ import annotations

import argparse
import sys

import numpy as np

from .markdown import print_headings, print_row
from .scenes import line_scene
from .timing import median_seconds, one_core_engine

_COUNTS = (10, 100, 200, 400, 700, 1000, 1500, 3000)
# What the fits may take however short the chunk.
_LEAST_BOUND_S = 2.5e-3
# Times vary by so much between the two.
_LEEWAY = 1.25


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark worst", description=__doc__)
    parser.add_argument("--log2-sizes", type=int, nargs="+", default=[15, 16, 18, 20, 22])
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)

    print_headings(
        "N", "10 lines (ms)", "slowest (ms)", "with lines", "dense (ms)", "all listed up to"
    )
    met = True
    for log2_size in arguments.log2_sizes:
        engines = {name: one_core_engine(algorithm=name) for name in ("auto", "dense")}
        times, listed = {}, 0
        for count in _COUNTS:
            samples = line_scene(rng, 1 << log2_size, count).samples
            times[count] = median_seconds(samples, engines)
            if engines["auto"].sparse_fft(samples).estimated_sparsity >= 0.99 * count:
                listed = count
        sampled, dense, worst = max(
            (seconds["auto"], seconds["dense"], count) for count, seconds in times.items()
        )
        print_row(
            f"2^{log2_size}",
            f"{1e3 * times[_COUNTS[0]]['auto']:.2g}",
            f"{1e3 * sampled:.2g}",
            f"{worst:,}",
            f"{1e3 * dense:.2g}",
            f"{listed:,}",
        )
        met &= sampled <= _LEEWAY * max(dense, _LEAST_BOUND_S)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
