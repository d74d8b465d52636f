# SPDX-License-Identifier: GPL-3.0-or-later
"""What `recordings.analyze` says of planted signals."""

import io
from pathlib import Path

import numpy as np
import pytest
from gnuradio.sparsefft import MultiGPUConfig
from gnuradio.sparsefft.recordings import OptionError, analyze, open_recording
from gnuradio.sparsefft.recordings.scan import Scan
from gnuradio.sparsefft.recordings.settings import Settings

from benchmarks.scenes import noise, tones
from tests.support.messages import sweep
from tests.support.recordings import LENGTH, RATE, two_lines


@pytest.fixture
def saved(tmp_path):
    def save(samples, name="a.cf32"):
        samples.astype(np.complex64).tofile(tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("first", "count", "overlap"),
    [
        (123_456, 200, 0),
        (0, 2000, 0),
        (297_952, 4096, 0),
        (998_000, 2000, 0),
        (191_000, 116_000, 0),
        (299_500, 1000, 0),
        (296_660, 4000, 0),
        (297_000, 200, 4096),
        (299_900, 200, 4096),
    ],
)
def test_a_burst_in_a_small_file_is_measured(saved, rng, first, count, overlap):
    samples = noise(rng, 10**6, -30)
    samples[first : first + count] += tones(count, 0.2, 0.2)
    (burst,) = analyze(saved(samples), sample_rate=1e6, chunk_overlap=overlap).signals
    assert burst["sample_start"] == pytest.approx(first, abs=count / 10)
    assert burst["sample_count"] == pytest.approx(count, rel=0.2)
    assert burst["frequency"] == pytest.approx(2e5, abs=0.5e6 / count)
    assert burst["power_db"] == pytest.approx(-14, abs=2)


@pytest.mark.parametrize("first", [299_700, 299_900, 300_000])
@pytest.mark.parametrize("fft_size", [None, 100_000])
def test_a_brief_burst_where_chunks_meet_is_found(saved, rng, first, fft_size):
    samples = noise(rng, 10**6, -30)
    samples[first : first + 200] += tones(200, 0.2, 0.2)
    found = analyze(saved(samples), sample_rate=1e6, fft_size=fft_size)
    assert [one.start for one in found.spectra] == list(range(0, 10**6, 100_000))
    (burst,) = found.signals
    assert (burst["sample_start"], burst["sample_count"]) == pytest.approx(
        (first, 200), abs=160
    )
    assert burst["frequency"] == pytest.approx(2e5, abs=2000)
    assert burst["power_db"] == pytest.approx(-14, abs=3)


def square_bpsk(rng, count, symbol_length):
    symbols = rng.choice([-1, 1], count // symbol_length)
    return np.repeat(symbols, symbol_length) * tones(count, 0.1, 0.3)


def flat_band(rng, count, frequency, width, power_db):
    spectrum = np.fft.fft(noise(rng, count, power_db)) / width**0.5
    return np.fft.ifft(spectrum * (abs(np.fft.fftfreq(count) - frequency) < width / 2))


def test_clicks_where_chunks_meet_are_no_bursts(saved, rng):
    samples = noise(rng, 10**6, -50)
    samples[300_000:600_000] += tones(300_000, 0.2, 0.5)
    (signal,) = analyze(saved(samples), sample_rate=1e6).signals
    assert (signal["start"], signal["duration"]) == pytest.approx((0.3, 0.3), abs=1e-4)


@pytest.mark.parametrize(("symbol_length", "noise_db"), [(20, -50), (50, -25), (100, -40)])
def test_sidelobes_are_no_signals(saved, rng, symbol_length, noise_db):
    samples = square_bpsk(rng, 500_000, symbol_length) + noise(rng, 500_000, noise_db)
    signals = analyze(saved(samples), sample_rate=250e3).signals
    assert signals["frequency"] == pytest.approx([25e3], abs=100)


def test_weak_neighbours_are_no_sidelobes(saved, rng):
    bands = [(0.075, 0.012, -28), (0.1, 0.02, -10), (0.125, 0.012, -28)]
    samples = sum(flat_band(rng, 500_000, *band) for band in bands) + noise(rng, 500_000, -40)
    signals = analyze(saved(samples), sample_rate=250e3).signals
    assert np.sort(signals, order="frequency")["power_db"] == pytest.approx(
        [-28, -10, -28], abs=1
    )


@pytest.mark.parametrize("seconds", [(0, 4), (1.2, 2.8)])
def test_a_line_is_followed_under_bursts_only_where_it_is(saved, rng, seconds):
    time = np.arange(4 * RATE) / RATE
    samples = noise(rng, len(time), -50) + 0.005 * ((seconds[0] <= time) & (time < seconds[1]))
    is_burst = (abs(time - 0.7) < 0.5) | (abs(time - 3.3) < 0.5)
    samples += is_burst * flat_band(rng, len(time), 0.02, 0.2, -12)
    signals = analyze(saved(samples), sample_rate=RATE).signals
    (line,) = signals[signals["bandwidth"] < 10]
    assert (line["start"], line["start"] + line["duration"]) == pytest.approx(seconds, abs=0.01)


@pytest.mark.parametrize("drift", [-3, 400])
def test_a_drifting_carrier_is_one_signal(saved, rng, drift):
    samples = 0.1 * sweep(4 * RATE, 5000, drift, RATE) + noise(rng, 4 * RATE, -30)
    (signal,) = analyze(saved(samples), sample_rate=RATE).signals
    assert (signal["start"], signal["duration"]) == pytest.approx((0, 4), abs=0.05)
    assert signal["drift"] == pytest.approx(drift, rel=0.1)
    assert signal["frequency"] == pytest.approx(5000 + 2 * drift, abs=abs(drift) / 10)
    assert signal["power_db"] == pytest.approx(-20, abs=1)


def test_noise_holds_no_signal(saved, rng):
    found = analyze(saved(noise(rng, LENGTH, -30)), sample_rate=RATE)
    assert len(found.signals["frequency"]) == 0
    assert found.coverage.noise_db == pytest.approx(-30, abs=0.2)


def test_start_duration_and_resolution(saved, rng):
    found = analyze(
        saved(two_lines(rng)), sample_rate=RATE, start=0.5, duration=1, resolution=4
    )
    assert [one.start for one in found.spectra] == [24_000, 36_000, 48_000, 60_000]
    assert found.coverage.resolution == 4
    assert found.signals[["start", "duration"]].tolist() == [(0.5, 1)] * 2


def test_hold_joins_the_parts_of_a_fading_signal(saved, rng):
    samples = tones(4 * RATE, 0.1, 0.1)
    samples[RATE : 3 * RATE] = 0
    path = saved(samples + noise(rng, 4 * RATE, -30))
    parts = analyze(path, sample_rate=RATE).signals
    assert parts["start"] == pytest.approx([0, 3], abs=0.02)
    assert parts["duration"] == pytest.approx([1, 1], abs=0.02)
    assert analyze(path, sample_rate=RATE, hold=2.5).signals["duration"] == pytest.approx([4])


def test_without_a_rate_it_counts_in_samples_and_says_so(saved, rng):
    with pytest.warns(UserWarning, match="cycles per sample"):
        signals = analyze(saved(two_lines(rng))).signals
    assert signals["frequency"] * RATE == pytest.approx([-9000, 1234.5], abs=0.1)
    assert signals["duration"].tolist() == [LENGTH] * 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fft_size": 4096, "resolution": 10}, "not both"),
        ({"resolution": 1e9}, "must be from"),
        ({"start": 60}, "past the end"),
        ({"duration": 0}, "above 0"),
        ({"hold": -1}, "0 or more"),
        ({"normalization": "ortho"}, "normalization"),
        ({"format": "u7"}, "cu8, cs8"),
    ],
)
def test_a_bad_option_is_named(saved, rng, options, words):
    with pytest.raises(OptionError, match=words):
        analyze(saved(two_lines(rng)), sample_rate=RATE, **options)


def test_a_sublinear_plan_reads_a_small_part_of_the_file(saved, rng):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    size = 1 << 22
    path = saved(tones(size, 0.1, 0.1) + noise(rng, size, -30))
    settings = Settings(fft_size=size, min_burst=0)
    with open_recording(path, sample_rate=1) as recording:
        scan = Scan(recording, MultiGPUConfig(backend="cpu"), settings, warn=pytest.fail)
        scan.begin()
        before = bytes_read()
        (signal,) = (signal for step in scan.steps() for signal in step.signals)
    assert bytes_read() - before < path.stat().st_size / 10
    assert signal.frequency == pytest.approx(0.1, abs=1e-7)


def test_the_plot_labels_the_signals_and_keeps_the_name_as_text(saved, rng):
    name = r"$\nosuchsymbol$.cf32"
    figure = analyze(saved(two_lines(rng), name), sample_rate=RATE, center_freq=1e6).plot()
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    picture, spectrum = figure.axes
    assert picture.get_title("left") == name
    assert {text.get_text() for text in picture.texts} == {"0: 991 kHz", "1: 1.0012345 MHz"}
    levels_db, frequencies_mhz = spectrum.lines[-1].get_data()
    assert frequencies_mhz[levels_db.argmax()] == pytest.approx(1.0012345, abs=2e-4)


@pytest.mark.parametrize("is_real", [False, True])
@pytest.mark.parametrize("rate", [250e3, 2.4e6])
def test_a_long_min_burst_skips_samples_but_not_those_at_an_edge(rng, rate, is_real):
    first, count = 1_234_567, 76_543
    samples = noise(rng, 1 << 21, -40)
    samples[first : first + count] += flat_band(rng, count, 0.2, 0.04, -30)
    samples = samples.real.astype("f") if is_real else samples.astype("F")
    found = analyze(samples, sample_rate=rate, min_burst=40_000)
    (packet,) = found.signals
    assert (packet["sample_start"], packet["sample_count"]) == pytest.approx(
        (first, count), abs=200
    )
    assert found.coverage.samples_read < len(samples) / 3


@pytest.mark.parametrize("drift", [0, 20e3])
@pytest.mark.parametrize("count", [5000, 20_000, 23_456, 60_000])
def test_a_tone_burst_has_its_own_drift_and_no_other(rng, count, drift):
    samples = noise(rng, 200_000, -50)
    seconds = np.arange(count) / 1e6
    samples[70_100 : 70_100 + count] += 0.5 * np.exp(
        2j * np.pi * seconds * (123.4e3 + drift * seconds / 2)
    )
    (burst,) = analyze(samples.astype("F"), sample_rate=1e6).signals
    assert np.nan_to_num(burst["drift"]) == pytest.approx(drift, rel=0.05, abs=1)


@pytest.mark.parametrize(
    ("first", "count", "sweep"),
    [(70_100, 35_431, 1100), (70_100, 45_000, 800), (197_120, 64_053, 4900)],
    ids=["few fine frames", "few fine channels", "across two windows"],
)
def test_a_short_chirp_has_its_drift_and_no_width(rng, first, count, sweep):
    samples = noise(rng, 500_000, -45)
    seconds = np.arange(count) / 1e6
    drift = sweep / seconds[-1]
    samples[first : first + count] += 0.1 * np.exp(
        2j * np.pi * seconds * (236.5e3 + drift * seconds / 2)
    )
    (chirp,) = analyze(samples.astype("F"), sample_rate=1e6).signals
    assert chirp["drift"] == pytest.approx(drift, rel=0.05)
    assert chirp["bandwidth"] < sweep / 3


@pytest.mark.parametrize("phase", [0, 0.2, 0.4, 0.6, 0.8])
def test_a_wobbling_carrier_has_no_drift_beyond_its_trend(rng, phase):
    rate, swing = 48e3, 10
    seconds = np.arange(int(8 * rate)) / rate
    frequency = 4e3 + swing * np.sin(2 * np.pi * (seconds / 2.3 + phase))
    carrier = 3e-3 * np.exp(2j * np.pi * np.cumsum(frequency) / rate)
    samples = (carrier + noise(rng, len(seconds), -60)).astype("F")
    (row,) = analyze(samples, sample_rate=rate).signals
    trend = np.polyfit(seconds, frequency, 1)[0]
    assert np.nan_to_num(row["drift"]) == pytest.approx(trend, abs=swing / seconds[-1])


def test_a_wide_signal_that_was_seen_to_start_stays_one_row(rng):
    samples = noise(rng, 1_500_000, -40)
    samples[250_000:1_250_000] += flat_band(rng, 10**6, 0.05, 0.5, -26)
    (signal,) = analyze(samples.astype("F"), sample_rate=1e6).signals
    assert (signal["start"], signal["duration"]) == pytest.approx((0.25, 1), abs=1e-3)
    assert signal["bandwidth"] == pytest.approx(5e5, rel=0.05)


def test_keying_on_a_leaking_carrier_beside_the_spike_is_no_crowd(rng):
    bits = rng.integers(2, size=25)
    pulses = np.repeat(np.concatenate([(1, bit, bit, 0) for bit in bits]), 500)
    keyed = np.maximum(np.tile(np.r_[pulses, np.zeros(16_000)], 5), 0.2)
    envelope = np.r_[np.zeros(50_000), keyed, np.zeros(80_000)]
    samples = envelope * tones(len(envelope), 0.001, 0.4) + noise(rng, len(envelope), -40)
    signals = analyze((samples + 0.02).astype("F"), sample_rate=1e6).signals
    messages = signals[signals["power_db"] > -14]
    assert messages["start"] == pytest.approx(0.05 + 0.066 * np.arange(5), abs=1e-3)
    assert len(signals) <= 7


def test_a_short_hold_parts_the_pulses_of_a_message(rng):
    envelope = np.r_[np.zeros(50_000), np.tile(np.repeat([1, 0], 4000), 10), np.zeros(50_000)]
    samples = envelope * tones(len(envelope), 0.1, 0.1) + noise(rng, len(envelope), -40)
    assert len(analyze(samples, sample_rate=1e6).signals) == 1
    pulses = analyze(samples, sample_rate=1e6, hold=0.002).signals
    assert pulses["start"] == pytest.approx(0.05 + 0.008 * np.arange(10), abs=1e-4)
