# SPDX-License-Identifier: GPL-3.0-or-later
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from gnuradio import sparsefft

from benchmarks.scenes import line_scene, tones

SIZE = 1 << 16


def transform(samples, **options):
    return sparsefft.MultiGPUSparseFFT(random_seed=1, **options).sparse_fft(samples)


@pytest.mark.parametrize("dtype", ["i1", "i2", ">i4", "i8", "f2", "f4", ">f8", np.longdouble])
def test_any_real_type_is_taken(dtype):
    result = transform(np.tile([100, 0, -100, 0], SIZE // 4).astype(dtype))
    assert result.frequencies == pytest.approx([0.25])
    assert result.amplitudes == pytest.approx([100], rel=1e-4)


def test_lists_and_views_equal_plain_arrays(rng):
    samples = line_scene(rng, SIZE, 3).samples
    expected = transform(samples).frequencies
    views = [np.repeat(samples, 2)[::2], samples[::-1].copy()[::-1], samples.tolist()]
    for view in views:
        assert transform(view).frequencies == pytest.approx(expected, abs=1e-3 / SIZE)


@pytest.mark.parametrize("dtype", [np.complex64, np.float32])
def test_the_engines_own_types_are_not_copied(dtype):
    samples = np.ones(1 << 20, dtype)
    samples.flags.writeable = False
    tracemalloc.start()
    result = transform(samples)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.estimated_sparsity == 1
    assert peak_bytes < samples.nbytes / 10


def test_other_threads_run_during_a_transform():
    samples, engine = (
        np.ones(1 << 21, np.complex64),
        sparsefft.MultiGPUSparseFFT(algorithm="dense"),
    )
    done = []
    worker = threading.Thread(target=lambda: done.append(engine.sparse_fft(samples)))
    usual_interval = sys.getswitchinterval()
    # The worker now keeps the GIL until it lets go by itself.
    sys.setswitchinterval(60)
    worker.start()
    ran_meanwhile = not done
    worker.join()
    sys.setswitchinterval(usual_interval)
    assert ran_meanwhile


def test_subnormal_numbers_survive_a_transform():
    tiny = float("1e-310")
    transform(np.ones(SIZE, np.complex64))
    assert (tiny + tiny).hex() != "0x0.0p+0"


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        ([], "empty"),
        (np.ones(15), "length"),
        (np.broadcast_to(np.int8(1), 2**28 + 1), "fft_size"),
        (np.ones((32, 32)), "shape"),
        (["a"] * 32, "numeric"),
        (np.full(64, np.nan), "NaN"),
        (np.full(64, 1e30, np.float32), "too large"),
    ],
)
def test_bad_input_is_refused_with_its_cause(samples, words):
    with pytest.raises(ValueError, match=words):
        transform(samples)


def test_a_batch_keeps_its_order_and_names_a_bad_row():
    frequencies = np.linspace(-0.4, 0.4, 100)
    rows = np.array([tones(512, frequency, 1) for frequency in frequencies])
    engine = sparsefft.MultiGPUSparseFFT()
    found = [result.frequencies[0] for result in engine.sparse_fft_batch(rows)]
    assert found == pytest.approx(frequencies, abs=1e-6)

    rows[37, 200] = np.inf
    with pytest.raises(ValueError, match="row 37"):
        engine.sparse_fft_batch(rows)


def test_a_chunk_stream_equals_single_transforms(rng):
    samples = line_scene(rng, 3 * SIZE, 3).samples
    engine = sparsefft.MultiGPUSparseFFT(chunk_overlap=SIZE // 2)
    stream = sparsefft.ChunkStream(engine, SIZE)
    reports = [*stream.feed(samples[:1000]), *stream.feed(samples[1000:]), *stream.finish()]

    assert [report.start for report in reports] == list(range(0, 2 * SIZE + 1, SIZE // 2))
    for report in reports:
        single = engine.sparse_fft(samples[report.start :][:SIZE])
        assert np.array_equal(report.result.amplitudes, single.amplitudes)
    with pytest.raises(ValueError, match="complex"):
        stream.feed(np.ones(10))
