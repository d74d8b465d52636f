# SPDX-License-Identifier: GPL-3.0-or-later
"""What `analyze` takes, what its options do, and what it leaves until it is asked."""

import os
import threading
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
from gnuradio import sparsefft
from gnuradio.sparsefft import analyze, recordings
from gnuradio.sparsefft.recordings import OptionError

from benchmarks.scenes import noise, tones
from tests.support.recordings import LENGTH, LINES_DB, RATE, stored, two_lines


@pytest.fixture
def samples(rng):
    return two_lines(rng)


@pytest.fixture
def path(tmp_path, samples):
    samples.tofile(tmp_path / "a.cf32")
    return tmp_path / "a.cf32"


def frequencies(source, **options):
    return analyze(source, sample_rate=RATE, **options).signals["frequency"]


def test_an_array_gives_what_its_file_gives(samples, path):
    assert sparsefft.analyze is recordings.analyze
    one, other = (analyze(each, sample_rate=RATE, random_seed=1) for each in (samples, path))
    assert len(one.signals) == 2
    assert one.signals.tobytes() == other.signals.tobytes()
    assert one.coverage == other.coverage
    assert "complex64 from the array" in one.recording.describe()


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(complex),
        lambda x: x.astype(">c8"),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x.tolist(),
        lambda x: np.frombuffer(b"?" + x.tobytes(), np.complex64, offset=1),
    ],
)
def test_an_array_may_be_laid_out_in_any_way(samples, convert):
    assert frequencies(convert(samples)) == pytest.approx([-9000, 1234.5], abs=0.1)


@pytest.mark.parametrize("part_type", ["f2", "f4", "f8", "i1", "u1", "i2", "i4"])
def test_a_real_array_has_its_types_full_scale(samples, part_type):
    real = np.frombuffer(stored(samples.real, part_type), part_type)
    signals = analyze(real, sample_rate=RATE).signals
    assert signals["frequency"] == pytest.approx([1234.5, 9000], abs=0.1)
    assert signals["power_db"] == pytest.approx(LINES_DB, abs=0.2)


def test_an_array_is_neither_copied_nor_changed(rng):
    samples = (tones(1 << 22, 0.1, 0.1) + noise(rng, 1 << 22, -30)).astype(np.complex64)
    samples.flags.writeable = False
    tracemalloc.start()
    found = frequencies(samples)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < samples.nbytes / 20
    assert found == pytest.approx([RATE / 10], abs=0.1)
    assert frequencies(samples, conjugate=True) == pytest.approx([-RATE / 10], abs=0.1)


@pytest.mark.parametrize(
    ("array", "options", "words"),
    [
        (np.zeros((100, 2)), {}, r"shape \(100, 2\) must have one dimension"),
        (np.arange(100), {}, r"type \(int64\)"),
        (None, {}, r"type \(object\)"),
        (np.zeros(0), {}, "the array is empty"),
        (np.zeros(15), {}, "the array has 15 samples"),
        (np.zeros(100), {"format": "cu8"}, "are for files"),
        (np.zeros(100), {"conjugate": True}, "these samples are real"),
        (np.zeros(100), {"ppm": 3}, "`ppm` needs `sample_rate`"),
    ],
)
def test_a_bad_array_is_refused_by_its_cause(array, options, words):
    with pytest.raises(ValueError, match=words):
        analyze(array, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ppm": np.nan}, "ppm"),
        ({"search_ranges": [(2, 1)]}, "the lower first"),
        ({"ignore_ranges": "1:2"}, r"\(low, high\) pairs"),
        ({"ignore_range": (1, 2), "ignore_ranges": (1, 2)}, "not both"),
        ({"ignore_dc": "yes"}, "True or False"),
        ({"min_power_db": np.nan}, "min_power_db"),
    ],
)
def test_a_bad_option_is_named(samples, options, words):
    with pytest.raises(OptionError, match=words):
        frequencies(samples, **options)


@pytest.mark.parametrize(
    ("options", "left_hz"),
    [
        ({"min_power_db": -10}, [1234.5]),
        ({"ignore_dc": True}, [-9000, 1234.5]),
        ({"search_range": (0.99e6, 0.999e6)}, [-9000]),
        ({"search_ranges": np.array([(0, 0.999e6), (1.001e6, np.inf)])}, [-9000, 1234.5]),
        ({"ignore_ranges": [(0.99e6, 1.001e6)]}, [1234.5]),
    ],
)
def test_signals_are_picked_by_level_and_in_real_hz(samples, options, left_hz):
    found = frequencies(samples + 0.05, center_freq=1e6, **options)
    assert found - 1e6 == pytest.approx(left_hz, abs=0.1)


def test_ppm_corrects_centre_rate_and_times(samples):
    found = analyze(samples, sample_rate=RATE, center_freq=1e9, ppm=80)
    true_hz = (1e9 + np.array([-9000, 1234.5])) * 1.00008
    assert found.signals["frequency"] == pytest.approx(true_hz, abs=0.05)
    assert found.signals["duration"] == pytest.approx(LENGTH / RATE / 1.00008, rel=1e-6)
    assert sorted(found.spectra[0].frequencies) == pytest.approx(true_hz, abs=0.2)


@pytest.mark.parametrize(
    ("ending", "part_type", "gain", "clips"),
    [
        ("cu8", "u1", 3, True),
        ("cs16", "i2", 3, True),
        ("cu8", "u1", 1, False),
        ("cf32", "f4", 3, False),
    ],
)
def test_integers_at_full_scale_get_one_warning(
    tmp_path, samples, ending, part_type, gain, clips
):
    parts = (gain * samples.view(np.float32)).clip(-1, 1 - 2**-15)
    (path := tmp_path / f"a.{ending}").write_bytes(stored(parts, part_type))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        analyze(path, sample_rate=RATE)
    assert ["clip" in str(warning.message) for warning in caught] == [True] * clips


def test_a_level_out_of_reach_gets_a_warning_with_the_one_reached(samples):
    with pytest.warns(UserWarning, match=r"`min_snr_db` \(-70\)") as caught:
        reached_db = analyze(samples, sample_rate=RATE, min_snr_db=-70).coverage.min_snr_db
    assert -10 * np.log10(LENGTH) < reached_db < -20
    assert f"{reached_db:.1f} dB was reached" in str(caught[0].message)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("place", [1, 1_234_567, 1_999_999])
def test_nan_gets_a_warning_wherever_it_is(rng, place, dtype):
    samples = noise(rng, 2_000_000, -30).astype(dtype)
    samples[place] = complex(0, np.nan)
    with pytest.warns(UserWarning, match=rf"sample {place} holds NaN|chunk at .* holds NaN"):
        analyze(samples, sample_rate=2.4e6)


@pytest.mark.parametrize("fft_size", [None, 30_000])
def test_by_default_each_sample_is_counted_once(path, fft_size):
    coverage = analyze(path, sample_rate=RATE, start=0.25, fft_size=fft_size).coverage
    assert (coverage.sample_start, coverage.sample_end) == (12_000, LENGTH)
    assert coverage.samples_read == LENGTH - 12_000


def test_the_fast_scan_counts_the_engines_frames(rng):
    size = 1 << 20
    samples = (tones(3 * size, 0.1, 0.1) + noise(rng, 3 * size, -30)).astype(np.complex64)
    found = analyze(samples, sample_rate=RATE, fft_size=size, min_burst=0)
    each = sparsefft.MultiGPUSparseFFT().sparse_fft(samples[:size]).samples_read
    assert found.coverage.samples_read == pytest.approx(3 * each, rel=0.1)
    assert 3 * each < size


def test_what_a_long_min_burst_does_not_count_was_not_read(rng, tmp_path):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    samples = (tones(1 << 22, 0.1, 0.1) + noise(rng, 1 << 22, -30)).astype(np.complex64)
    samples.tofile(path := tmp_path / "a.cf32")
    analyze(path, sample_rate=2.4e6, duration=0.1)
    before = bytes_read()
    counted = analyze(path, sample_rate=2.4e6, min_burst=50_000).coverage.samples_read
    # The engine and the detector may each read a sample, which is counted once.
    assert counted <= (bytes_read() - before) / 8 <= 2 * counted < len(samples)


def test_spectra_and_the_plot_outlive_a_temporary_file(path):
    found = analyze(path, sample_rate=RATE)
    path.unlink()
    assert [spectrum.start for spectrum in found.spectra] == list(range(0, LENGTH, 10_000))
    assert found.spectra is found.spectra
    assert found.plot().axes[0].images


def test_many_results_hold_few_files_open(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = len(list(Path("/proc/self/fd").iterdir()))
    results = [analyze(path.name, sample_rate=RATE, duration=0.1) for _ in range(80)]
    assert len(list(Path("/proc/self/fd").iterdir())) <= before + 32
    monkeypatch.chdir("/")
    assert results[0].spectra[0].frequencies[0] == pytest.approx(1234.5, abs=1)
    path.unlink()
    with pytest.raises(ValueError, match="has changed or gone"):
        results[1].plot()


def test_samples_that_have_changed_give_no_spectra(path, samples):
    results = [analyze(source, sample_rate=RATE) for source in (path, samples)]
    samples *= 2
    samples.tofile(path)
    for found in results:
        with pytest.raises(ValueError, match="has changed"):
            found.spectra  # noqa: B018


def test_a_pipe_has_its_spectra_and_plot_too(tmp_path, samples):
    os.mkfifo(pipe := tmp_path / "a.cf32")
    writer = threading.Thread(target=pipe.write_bytes, args=[samples.tobytes()])
    writer.start()
    found = analyze(pipe, sample_rate=RATE)
    writer.join()
    assert found.signals["frequency"] == pytest.approx([-9000, 1234.5], abs=0.1)
    assert len(found.spectra) == 10
    assert found.plot().axes[0].images


def test_a_label_that_has_to_move_down_stands_beside_its_packet(rng):
    samples = noise(rng, 500_000, -40)
    for first, frequency, level in [(100_000, 0.1012, 0.2), (150_000, 0.1, 0.1)]:
        samples[first : first + 5000] += tones(5000, frequency, level)
    found = analyze(samples, sample_rate=250e3)
    upper, lower = (text.get_position() for text in found.plot().axes[0].texts)
    assert lower[1] < upper[1]
    assert lower[0] > 155_000 / len(samples)


def test_the_plot_marks_an_artefact_and_prefers_signals(samples):
    found = analyze(samples + 0.3, sample_rate=RATE)
    labels = [text.get_text() for text in found.plot().axes[0].texts]
    assert [label.endswith("(dc)") for label in labels] == [False, False, True]
    assert [text.get_text() for text in found.plot(2).axes[0].texts] == labels[:2]
