# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses `fft_size` and `min_burst` to suit a recording."""

from __future__ import annotations

# Enough to show what comes and goes.
USUAL_CHUNKS = 10
_FEWEST_CHUNKS = 4
# Bins of 10 Hz part close spurs. Over more than 0.6 s, most real carriers drift.
_SHORTEST_CHUNK_S = 0.1
_LONGEST_CHUNK_S = 0.6
# This gives 1,024 channels, and a longer chunk would only run more bursts together.
_AMPLE_FFT_SIZE = 1 << 15
# 0.1 s of a usual receiver.
_FFT_SIZE_WITHOUT_RATE = 1 << 18
# The engine reads about a tenth of this.
_SAMPLED_FFT_SIZE = 1 << 19
_LARGEST_FFT_SIZE = 1 << 22
# Past this, reading every sample takes seconds. Chunks then grow, until they can be sampled.
_LONG_FILE = 1 << 28
_CHUNKS_IN_LONG_FILE = 1 << 10

# A plan that sees bursts has 48 half-overlapped frames or more, and is sure of a burst
# that lasts two of them.
_FRAMES_PER_CHUNK = 25
# With fewer channels, signals run into each other and the dense plan serves better.
_FEWEST_CHANNELS = 256
# Someone who names a short chunk is after its resolution.
_FEWEST_CHANNELS_IF_NAMED = 1024
# Someone who names a long chunk for a large file is after lasting signals, and speed.
_LONG_CHUNK = 1 << 20
_LARGE_FILE = 1 << 26
# At the default level, the plan then reads every sample. A long file allows a burst more.
_SHORT_BURST = 4096
_BURSTS_PER_FILE = 1 << 15


def wanted_fft_size(length: int | None, sample_rate: float | None, chunk_overlap: int) -> int:
    """A `length` of None stands for a stream that goes on."""
    shortest, size = 0.0, float(_FFT_SIZE_WITHOUT_RATE)
    if sample_rate is not None:
        shortest = _SHORTEST_CHUNK_S * sample_rate
        size = max(shortest, min(_AMPLE_FFT_SIZE, _LONGEST_CHUNK_S * sample_rate))
    if length is not None:
        size = min(size, max(length / USUAL_CHUNKS, shortest), length / _FEWEST_CHUNKS)
        if length > _LONG_FILE:
            size = max(size, length / _CHUNKS_IN_LONG_FILE)
    size = min(size, _LARGEST_FFT_SIZE)
    return int(max(size, _FRAMES_PER_CHUNK * _FEWEST_CHANNELS, 2 * chunk_overlap))


def sampled_fft_size(wanted: int, length: int | None, min_burst: int | None) -> int:
    """A long `min_burst` asks for few samples, but the engine reads all of a short chunk."""
    if length is None or (min_burst or 0) <= _SHORT_BURST:
        return wanted
    return max(wanted, min(_SAMPLED_FFT_SIZE, length // _FEWEST_CHUNKS))


def dividing_fft_size(wanted: int, length: int, chunk_overlap: int) -> int:
    """Under twice the wanted size, and such that next to nothing is left over at the end."""
    hops = max(1, (length - chunk_overlap) // (wanted - chunk_overlap))
    return chunk_overlap + (length - chunk_overlap) // hops


def _is_fast_scan(length: int | None, fft_size: int, size_was_named: bool) -> bool:
    return size_was_named and fft_size >= _LONG_CHUNK and (length or 0) > _LARGE_FILE


def choose_min_burst(length: int | None, fft_size: int, size_was_named: bool) -> int:
    """The engine's, for each chunk's spectrum."""
    channels = fft_size // _FRAMES_PER_CHUNK
    if channels < (_FEWEST_CHANNELS_IF_NAMED if size_was_named else _FEWEST_CHANNELS):
        return 0
    if _is_fast_scan(length, fft_size, size_was_named):
        return 0
    return min(2 * channels, max(_SHORT_BURST, (length or 0) // _BURSTS_PER_FILE))


def detector_min_burst(length: int | None, fft_size: int, size_was_named: bool) -> int | None:
    """For the list of signals. None has every sample read, and 0 only the engine's."""
    if _is_fast_scan(length, fft_size, size_was_named):
        return 0
    min_burst = choose_min_burst(length, fft_size, size_was_named)
    return min_burst if min_burst > _SHORT_BURST else None
