# SPDX-License-Identifier: GPL-3.0-or-later
"""gr_sparsefft bench"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import ChunkStream, MultiGPUSparseFFT, PlanSummary, StreamStats
from ..recordings.errors import require_positive
from ..recordings.passes import start_engine
from .fftw import Fftw, aligned_empty
from .messages import WrongCall
from .options import add_engine_flags, config_from
from .quantities import hertz, number
from .synthesis import noise, tones

SUMMARY = "measure the sample rate that some options sustain here, beside a dense FFT"

# The chunks come from this much memory, so that they do not wait in a cache.
_POOL_BYTES = 256 << 20
_MOST_LINES = 1000
_FEWEST_BINS_PER_LINE = 128
_NOISE_DB = -30
_LEVEL_SPREAD_DB = 20
_PLANNING_SECONDS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fft-size", type=number, default=1 << 20, metavar="N", help="(default: %(default)s)")
    add("--sample-rate", type=hertz, metavar="HZ", help="your source's, to compare with")
    add("--real", action="store_true", help="real samples, not complex ones")
    add("--seconds", type=float, default=2, help="for each timing (default: %(default)s)")
    add_engine_flags(parser)


@dataclass(frozen=True)
class _Signal:
    # Rows that each hold the same chunk.
    pool: NDArray[Any]
    frequencies: NDArray[np.float64]


def _plant(size: int, sparsity: int, weakest_db: float, real: bool) -> _Signal:
    """Lines on the bins, so that the rows join without a jump."""
    rng = np.random.default_rng(0)
    count = max(1, min(sparsity, _MOST_LINES, size // _FEWEST_BINS_PER_LINE))
    places = (np.arange(count) + rng.uniform(0.3, 0.7, count)) / count
    frequencies = np.round((places / 2 if real else places - 0.5) * size) / size
    levels_db = _NOISE_DB + weakest_db + np.linspace(_LEVEL_SPREAD_DB, 0, count)
    chunk = tones(size, frequencies, 10 ** (rng.permutation(levels_db) / 20))
    chunk += noise(rng, size, _NOISE_DB)
    dtype = np.dtype(np.float32 if real else np.complex64)
    rows = max(1, _POOL_BYTES // (size * dtype.itemsize))
    pool = aligned_empty(rows * size, dtype).reshape(rows, size)
    pool[:] = chunk.real if real else chunk
    return _Signal(pool, frequencies)


def _calls_per_second(calls: Iterable[Callable[[], object]], seconds: float) -> float:
    start = time.perf_counter()
    for count, call in enumerate(itertools.cycle(calls), 1):
        call()
        if (elapsed := time.perf_counter() - start) >= seconds:
            return count / elapsed
    return math.nan


def _stream_rate(stream: ChunkStream, signal: _Signal, hop: int, seconds: float) -> float:
    """Chunks a second, the gathering of their frames included."""
    samples = signal.pool.ravel()
    # A few hundred chunks at a time, however much they overlap.
    steps = (slice(first, first + 256 * hop) for first in range(0, len(samples), 256 * hop))
    pieces = itertools.cycle(samples[step] for step in steps)
    while not stream.feed(next(pieces)):
        pass
    stream.finish()
    start, chunks = time.perf_counter(), 0
    while time.perf_counter() - start < seconds or not chunks:
        chunks += len(stream.feed(next(pieces)))
    chunks += len(stream.finish())
    return chunks / (time.perf_counter() - start)


def _dense_rate(signal: _Signal, seconds: float) -> float:
    """Chunks a second, on one core."""
    pool = signal.pool
    fftw = Fftw(pool.shape[1], np.isrealobj(pool), planning_seconds=_PLANNING_SECONDS)
    aligned = [row for row in pool[:4096] if row.ctypes.data % 32 == 0]
    return _calls_per_second([fftw.bind(row) for row in aligned], seconds)


def _row(name: str, text: str) -> None:
    print(f"{name:<16}{text}", flush=True)


def _rate_text(samples_per_second: float) -> str:
    millions = samples_per_second / 1e6
    return f"{millions:,.0f} MS/s" if millions >= 100 else f"{millions:.3g} MS/s"


def _tell_plan(plan: PlanSummary, size: int, asked_db: float, rate: float | None) -> None:
    frames = f"{plan.frame_count:,} frame(s) of {plan.frame_size:,} samples"
    _row("plan", f"{plan.algorithm}, {frames}, for chunks of {size:,}")
    shortfall = (
        f", short of the {asked_db:g} dB asked for" if plan.min_snr_db > asked_db else ""
    )
    _row("weakest line", f"{plan.min_snr_db:.1f} dB over the total noise{shortfall}")
    _row("dynamic range", f"{plan.dynamic_range_db:g} dB")
    lasts = f" ({plan.min_burst / rate:.3g} s)" if rate else ""
    _row("shortest burst", f"{plan.min_burst:,} samples{lasts}")
    if rate:
        _row("resolution", f"{rate / size:.4g} Hz")


def _tell_one_signal(engine: MultiGPUSparseFFT, signal: _Signal, seconds: float) -> None:
    size = signal.pool.shape[1]
    found = engine.sparse_fft(signal.pool[0]).frequencies
    hits = np.isin(np.round(signal.frequencies * size), np.round(found * size)).sum()
    _row("test signal", f"{hits} of {len(signal.frequencies)} planted lines found")
    rows = itertools.cycle(signal.pool)
    rate = _calls_per_second([lambda: engine.sparse_fft(next(rows))], seconds / 4)
    _row("one chunk", f"{1e3 / rate:.3g} ms, when it is alone")


def _tell_devices(engine: MultiGPUSparseFFT, stats: StreamStats) -> None:
    names = {device.device_id: device.device_name for device in engine.get_selected_devices()}
    chunks = sum(load.chunks for load in stats.devices)
    for load in stats.devices:
        faults = f", {load.faults} fault(s)" if load.faults else ""
        name = names.get(load.device_id, "a core that took over")
        _row(
            f"device {load.device_id}",
            f"{name}: {load.chunks / chunks:.0%} of the chunks{faults}",
        )


def run(arguments: argparse.Namespace) -> None:
    config = config_from(arguments)
    require_positive("sample_rate", arguments.sample_rate)
    if not 0 < arguments.seconds < math.inf:
        raise WrongCall(f"--seconds ({arguments.seconds}) must be a finite number above 0")
    engine = start_engine(config)
    size = int(arguments.fft_size)
    hop = size - config.chunk_overlap
    dtype = np.float32 if arguments.real else np.complex64
    plan = engine.plan(size, dtype)
    _tell_plan(plan, size, config.min_snr_db, arguments.sample_rate)

    # Clear of the threshold, so that every chunk costs as many lines.
    signal = _plant(size, config.sparsity, plan.min_snr_db + 3, arguments.real)
    _tell_one_signal(engine, signal, arguments.seconds)
    stream = ChunkStream(engine, size, dtype)
    rate = hop * _stream_rate(stream, signal, hop, arguments.seconds)
    _tell_devices(engine, stream.stats())
    del stream
    _row("sustained", f"{_rate_text(rate)}, from memory")

    cores = len(os.sched_getaffinity(0))
    dense = hop * _dense_rate(signal, arguments.seconds)
    _row("dense FFT", f"{_rate_text(dense)}, for FFTW's transform alone on one core")
    lead = rate / dense
    _row("lead", f"{lead:.3g} times that, or {lead / cores:.3g} times {cores} such core(s)")
    if arguments.sample_rate:
        margin = rate / arguments.sample_rate
        verdict = "keeps up" if margin >= 1 else "too slow"
        _row(
            "your source",
            f"{verdict}: {margin:.3g} times its {_rate_text(arguments.sample_rate)}",
        )
