# SPDX-License-Identifier: GPL-3.0-or-later
"""The engine on one core beside FFTW, by chunk size and number of lines."""

from __future__ import annotations

import argparse
import sys

import numpy as np
from gnuradio import sparsefft

from .scenes import REFERENCE_SNR_DB, line_scene
from .timing import Timing, race

ALGORITHMS = ("sublinear", "pruned", "dense")
# How much slower than the best algorithm `auto` may be.
AUTO_TARGET = 1.2
# An algorithm that finds fewer of the lines has not reached the level.
LEAST_RECALL = 0.99
# A scene with fewer bins for each line is not sparse.
FEWEST_BINS_PER_LINE = 40


def cell(timing: Timing) -> str:
    invented = f", {timing.invented} false" if timing.invented else ""
    return f"{1e3 * timing.seconds:.3g} ({timing.recall:.1%}{invented})".replace("100.0", "100")


def measure(log2_size: int, lines: int) -> bool:
    """Prints a row, and returns whether `auto` met its target."""
    size = 1 << log2_size
    engines = {
        algorithm: sparsefft.MultiGPUSparseFFT(
            algorithm=algorithm,
            sparsity=lines,
            min_snr_db=REFERENCE_SNR_DB,
            backend="cpu",
            max_devices=1,
            random_seed=0,
        )
        for algorithm in ("auto", *ALGORITHMS)
    }
    plans = {name: engine.plan(size) for name, engine in engines.items()}
    able = [
        name
        for name in ALGORITHMS
        if plans[name].algorithm == name and plans[name].min_snr_db <= REFERENCE_SNR_DB
    ]
    scene = line_scene(np.random.default_rng([log2_size, lines]), size, lines)
    timings = race(scene, {name: engines[name] for name in ("auto", *able)})

    auto, fftw = timings["auto"], timings["fftw"]
    right = [timings[name] for name in able if timings[name].recall >= LEAST_RECALL]
    over_best = auto.seconds / min(timing.seconds for timing in right)
    cells = [
        f"2^{log2_size}",
        str(lines),
        f"{1e3 * fftw.seconds:.3g}",
        f"{plans['auto'].algorithm} {cell(auto)}",
        f"{fftw.seconds / auto.seconds:.3g}",
        *(cell(timings[name]) if name in able else "-" for name in ALGORITHMS),
        f"{over_best:.2f}",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return over_best <= AUTO_TARGET and auto.recall >= LEAST_RECALL


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark engine", description=__doc__)
    parser.add_argument("--log2-sizes", type=int, nargs="+", default=range(12, 25, 2))
    parser.add_argument("--lines", type=int, nargs="+", default=[1, 10, 50, 1000])
    arguments = parser.parse_args()

    print("Milliseconds (recall). A dash: the algorithm has no plan that reaches the level.\n")
    headings = ["N", "lines", "FFTW", "auto", "x FFTW", *ALGORITHMS, "auto / best"]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    met = [
        measure(log2_size, lines)
        for log2_size in arguments.log2_sizes
        for lines in arguments.lines
        if lines * FEWEST_BINS_PER_LINE <= 1 << log2_size
    ]
    print(f"\nauto is within {AUTO_TARGET} times the best in {sum(met)} of {len(met)} rows.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
