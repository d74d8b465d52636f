# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses `fft_size` and `min_burst` to suit a recording."""

from __future__ import annotations

# Enough to show what comes and goes, and few enough to read.
_USUAL_CHUNKS = 10
_FEWEST_CHUNKS = 4
_MOST_CHUNKS = 256
# Bins of 10 Hz part close spurs. Over more than 0.6 s, most real carriers drift.
_SHORTEST_CHUNK_S = 0.1
_LONGEST_CHUNK_S = 0.6
_LARGEST_FFT_SIZE = 1 << 22

# A plan that sees bursts has 48 half-overlapped frames or more, and is sure of a burst
# that lasts two of them.
_FRAMES_PER_CHUNK = 25
# With fewer channels, signals run into each other and the dense plan serves better.
_FEWEST_CHANNELS = 256
# Someone who names a short chunk is after its resolution.
_FEWEST_CHANNELS_IF_NAMED = 1024
# This makes the plan read every sample. Only in a long file is a burst allowed more.
_SHORT_BURST = 4096
_BURSTS_PER_FILE = 1 << 15


def choose_fft_size(length: int, sample_rate: float | None, chunk_overlap: int) -> int:
    """A size that divides the file, so that next to nothing is left over at its end."""
    size = length / _USUAL_CHUNKS
    if sample_rate is not None:
        size = min(max(size, _SHORTEST_CHUNK_S * sample_rate), _LONGEST_CHUNK_S * sample_rate)
    size = min(max(size, length / _MOST_CHUNKS), length / _FEWEST_CHUNKS, _LARGEST_FFT_SIZE)
    size = max(size, _FRAMES_PER_CHUNK * _FEWEST_CHANNELS, 2 * chunk_overlap)

    hops = max(1, int((length - chunk_overlap) / (size - chunk_overlap) + 1e-9))
    return chunk_overlap + (length - chunk_overlap) // hops


def choose_min_burst(length: int, fft_size: int, size_was_named: bool) -> int:
    channels = fft_size // _FRAMES_PER_CHUNK
    if channels < (_FEWEST_CHANNELS_IF_NAMED if size_was_named else _FEWEST_CHANNELS):
        return 0
    return min(2 * channels, max(_SHORT_BURST, length // _BURSTS_PER_FILE))
