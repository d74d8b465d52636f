# SPDX-License-Identifier: GPL-3.0-or-later
"""A signal beyond `dynamic_range_db` gives a warning, and `analyze` suits it to the format."""

import pickle
import warnings

import numpy as np
import pytest
from gnuradio import sparsefft

from benchmarks.scenes import noise, tones

LENGTH = 1 << 17
BEYOND = "exceeds the dynamic range of 45 dB"


@pytest.fixture
def strong(rng):
    return (tones(LENGTH, 0.1003, 0.7) + noise(rng, LENGTH, -40)).astype(np.complex64)


def fed(engine, samples):
    stream = sparsefft.ChunkStream(engine, len(samples))
    return (stream.feed(samples) + stream.finish())[0].result


@pytest.mark.parametrize(
    "call",
    [
        lambda engine, samples: engine.sparse_fft(samples),
        lambda engine, samples: engine.sparse_fft_batch([samples, samples])[0],
        fed,
    ],
)
def test_each_way_of_calling_warns_once(strong, call):
    engine = sparsefft.MultiGPUSparseFFT(backend="cpu", dynamic_range_db=40)
    with pytest.warns(UserWarning, match=BEYOND) as caught:
        result = pickle.loads(pickle.dumps(call(engine, strong)))
    assert len(caught) == 1
    assert (result.dynamic_range_db, result.exceeds_dynamic_range) == (45, True)
    assert result.detections["frequency"] == pytest.approx([0.1003])


def test_the_heaviest_window_only_flags_it():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = sparsefft.MultiGPUSparseFFT(backend="cpu").sparse_fft(tones(LENGTH, 0.1003, 1))
    assert (result.dynamic_range_db, result.exceeds_dynamic_range) == (90, True)


def test_analyze_warns_of_a_range_that_was_named(strong):
    with pytest.warns(UserWarning, match=BEYOND):
        sparsefft.analyze(strong, sample_rate=1e6, dynamic_range_db=40)


def test_eight_bits_get_a_lighter_window_and_the_same_list(strong, tmp_path):
    path = tmp_path / "strong.cs8"
    np.round(127 * strong.view(np.float32)).astype(np.int8).tofile(path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        suited, named, heavy = (
            sparsefft.analyze(path, sample_rate=1e6, random_seed=1, **options)
            for options in ({}, {"dynamic_range_db": 90}, {"dynamic_range_db": 200})
        )
    assert suited.signals["frequency"] == pytest.approx(named.signals["frequency"], abs=0.1)
    assert suited.coverage.min_snr_db != named.coverage.min_snr_db == heavy.coverage.min_snr_db
