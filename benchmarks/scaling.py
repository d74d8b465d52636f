# SPDX-License-Identifier: GPL-3.0-or-later
"""What more CPU cores give: on a batch of reference scenes, and on one large signal.

It fails under a gain of 1.8 on the batch, or 1.4 on the signal of 2^24.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from gnuradio import sparsefft
from numpy.typing import NDArray

from .markdown import print_headings, print_row
from .scenes import REFERENCE_SNR_DB, line_scene

LINES = 50
# For two cores.
BATCH_TARGET = 1.8
SIGNAL_TARGET = 1.4
# 2 GiB of chunks, so that none waits in a cache.
POOL_SAMPLES = 1 << 28
ROUNDS = 30
SIGNALS_PER_TURN = 32

Work = Callable[[sparsefft.MultiGPUSparseFFT], float]


def pool_of(log2_size: int) -> NDArray[np.complex64]:
    scene = line_scene(np.random.default_rng(log2_size), 1 << log2_size, LINES)
    return np.tile(scene.samples, (POOL_SAMPLES >> log2_size, 1))


def batch_seconds(pool: NDArray[np.complex64], engine: sparsefft.MultiGPUSparseFFT) -> float:
    start = time.perf_counter()
    results = engine.sparse_fft_batch(pool)
    seconds = time.perf_counter() - start
    assert len(results[-1].frequencies) == LINES
    return seconds / len(pool)


def signal_seconds(pool: NDArray[np.complex64], engine: sparsefft.MultiGPUSparseFFT) -> float:
    times = []
    for index in range(SIGNALS_PER_TURN):
        start = time.perf_counter()
        result = engine.sparse_fft(pool[index % len(pool)])
        times.append(time.perf_counter() - start)
    assert len(result.frequencies) == LINES
    return float(np.median(times))


def gain(name: str, work: Work, cores: int) -> float:
    """Prints a row of medians. The two engines take turns."""
    engines = [
        sparsefft.MultiGPUSparseFFT(
            sparsity=LINES, min_snr_db=REFERENCE_SNR_DB, backend="cpu", max_devices=count
        )
        for count in (1, cores)
    ]
    one, all_ = np.median([[work(engine) for engine in engines] for _ in range(ROUNDS)], axis=0)
    print_row(name, f"{1e3 * one:.3f}", f"{1e3 * all_:.3f}", f"{one / all_:.2f}")
    return float(one / all_)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark scaling", description=__doc__)
    parser.add_argument("--cores", type=int, default=2)
    cores = parser.parse_args().cores
    if not 2 <= cores <= len(os.sched_getaffinity(0)):
        parser.error("--cores must be 2 or more, and no more than this machine has")

    print_headings("work", "1 core (ms)", f"{cores} cores (ms)", "gain")
    batch = gain("each row of a batch, 2^22", partial(batch_seconds, pool_of(22)), cores)
    gain("one signal, 2^22", partial(signal_seconds, pool_of(22)), cores)
    signal = gain("one signal, 2^24", partial(signal_seconds, pool_of(24)), cores)
    return 0 if batch >= BATCH_TARGET and signal >= SIGNAL_TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
