# SPDX-License-Identifier: GPL-3.0-or-later
import pytest
from gnuradio import sparsefft
from gnuradio.sparsefft.recordings.chunking import (
    choose_min_burst,
    detector_min_burst,
    dividing_fft_size,
    wanted_fft_size,
)


def choose_fft_size(length, rate, overlap):
    return dividing_fft_size(wanted_fft_size(length, rate, overlap), length, overlap)


def test_a_chosen_size_is_valid_and_leaves_next_to_no_tail(rng):
    for _ in range(2000):
        length = int(2 ** rng.uniform(4, 36))
        rate = rng.choice([None, 1.0, 48e3, 2.4e6, 1e9])
        overlap = int(rng.choice([0, min(length, 1 << 24) * rng.random()]))
        size = choose_fft_size(length, rate, overlap)

        sparsefft.MultiGPUConfig(chunk_overlap=overlap).validate(size)
        assert size <= length
        hops, tail = divmod(length - overlap, size - overlap)
        assert tail < hops


@pytest.mark.parametrize("length", [6400, 100_000, 2_000_000, 100_000_000])
def test_no_sample_of_a_small_file_is_skipped(length):
    size = choose_fft_size(length, 2.4e6, 0)
    min_burst = choose_min_burst(length, size, size_was_named=False)
    plan = sparsefft.MultiGPUSparseFFT(min_burst=min_burst).plan(size)
    assert plan.algorithm == "pruned"
    assert plan.min_burst <= min_burst <= 4096


@pytest.mark.parametrize(
    ("length", "fft_size", "is_named", "min_burst"),
    [
        (None, 240_000, False, None),
        (5000, 5000, False, None),
        (1 << 27, 240_000, False, None),
        (1 << 26, 1 << 22, True, None),
        (1 << 27, 1 << 22, True, 0),
        (1 << 32, 1 << 22, False, 1 << 17),
    ],
)
def test_the_detector_skips_samples_only_of_long_files(length, fft_size, is_named, min_burst):
    assert detector_min_burst(length, fft_size, is_named) == min_burst
