# SPDX-License-Identifier: GPL-3.0-or-later
"""A signal beyond `dynamic_range_db` gives a warning."""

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
        found = sparsefft.analyze(strong, sample_rate=1e6, dynamic_range_db=40)
    assert found.coverage.dynamic_range_db == 45


def test_analyze_warns_of_a_range_that_no_window_reaches(strong):
    with pytest.warns(UserWarning, match=r"\(100\) is out of reach.* 90 dB"):
        found = sparsefft.analyze(strong, sample_rate=1e6, dynamic_range_db=100)
    assert found.coverage.dynamic_range_db == 90


def test_eight_bits_hold_more_than_the_lighter_windows_reach(rng, tmp_path):
    count, path = 1 << 20, tmp_path / "pair.cs8"
    samples = tones(count, [0.1, 0.107], [0.7, 10 ** (-62 / 20)]) + noise(rng, count, -45)
    np.round(127 * samples.astype(np.complex64).view(np.float32)).astype(np.int8).tofile(path)
    found = sparsefft.analyze(path, sample_rate=1e6, random_seed=1)
    assert np.sort(found.signals["frequency"]) == pytest.approx([100e3, 107e3], abs=1)


def test_a_plan_that_was_pickled_without_its_range_has_the_default():
    plan = sparsefft.PlanSummary.__new__(sparsefft.PlanSummary)
    plan.__setstate__((1, 1024, 48, -23.9, 44716))
    assert (plan.frame_count, plan.dynamic_range_db) == (48, 90)
