# SPDX-License-Identifier: GPL-3.0-or-later
"""Real captures, against figures measured from them with a dense FFT.

They are other people's files, so these tests run only where SPARSEFFT_RECORDINGS names
a folder that holds them.
"""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from gnuradio.sparsefft import recordings

from tests.support.commands import ROOT, analyze, run
from tests.support.messages import cancelled, tracks_in

GNSS = "L1_20211202_084700_4MHz_IQ.bin"
GNSS_SPURS = {-579_999.9: -50.5, 511_611: -56, 511_661: -56, -511_339: -56, -511_389: -56}


def recording(name):
    if "SPARSEFFT_RECORDINGS" not in os.environ:
        pytest.skip("SPARSEFFT_RECORDINGS is not set")
    return Path(os.environ["SPARSEFFT_RECORDINGS"], name)


def line_db(chunk, frequency, tolerance):
    lines = zip(chunk["frequencies"], chunk["power_db"], strict=True)
    return max((db for f, db in lines if abs(f - frequency) < tolerance), default=-np.inf)


def band_db(chunk, frequency, widest=np.inf):
    bands = zip(chunk["band_low"], chunk["band_high"], chunk["band_power_db"], strict=True)
    levels = (db for low, high, db in bands if low <= frequency <= high < low + widest)
    return max(levels, default=-np.inf)


def span(chunk):
    return (chunk["start"] + np.array([0, chunk["fft_size"]])) / chunk["sample_rate"]


def signals_near(signals, frequency, tolerance):
    return signals[abs(signals["frequency"] - frequency) < tolerance]


def times(signals):
    return np.column_stack([signals["start"], signals["start"] + signals["duration"]]).ravel()


def test_signals_of_gnss():
    signals = recordings.analyze(
        recording(GNSS), format="cs8", sample_rate=4e6, random_seed=1
    ).signals
    for frequency, power_db in GNSS_SPURS.items():
        spur = signals_near(signals, frequency, 1)
        assert spur["power_db"] == pytest.approx([power_db], abs=1.5)
        assert times(spur) == pytest.approx([0, 0.5])


def test_the_doorbells_two_tones_are_one_signal():
    with pytest.warns(UserWarning, match="clip"):
        signals = recordings.analyze(recording("g001_868.3M_250k.cu8")).signals
    (burst,) = signals[signals["power_db"] > -15]
    assert (burst["start"], burst["duration"]) == pytest.approx((0.3, 1.21), abs=0.01)
    for frequency in (868.3e6 - 60_410, 868.3e6 + 39_333):
        assert burst["low"] < frequency < burst["high"]


def test_signals_of_aalto1():
    tone = signals_near(recordings.analyze(recording("aalto1.wav")).signals, 4800, 5)
    assert times(tone) == pytest.approx([0.25, 5.85], abs=0.1)


def test_signals_of_ao73():
    signals = recordings.analyze(recording("ao73.wav")).signals
    assert times(signals_near(signals, 2073.5, 0.5)) == pytest.approx([0, 5.58], abs=0.15)
    # The satellite idles on two tones before and after its BPSK, and never stops.
    assert times(signals_near(signals, 1100, 100)) == pytest.approx([0, 5.58], abs=0.15)


def test_signals_of_orbicraft():
    signals = recordings.analyze(recording("orbicraft-z.wav")).signals
    bursts = signals[signals["bandwidth"] > 9000]
    assert times(bursts) == pytest.approx([0.18, 0.62, 1.13, 1.30, 1.83, 2.0], abs=0.02)
    assert len(signals_near(signals, 0, 1)) == len(signals) - len(bursts) == 1
    assert times(signals_near(signals, 0, 1)) == pytest.approx([0, 2.09], abs=0.01)


def test_gnss_spurs():
    chunks = analyze(recording(GNSS), "--format", "cs8", "--sample-rate", "4e6")
    assert chunks
    for chunk in chunks:
        assert chunk["noise_db"] == pytest.approx(-33.6, abs=0.5)
        for frequency, power_db in GNSS_SPURS.items():
            assert line_db(chunk, frequency, 2) == pytest.approx(power_db, abs=1.5)


def test_the_example_finds_the_gnss_spurs_by_sampling():
    flags = ["--format", "cs8", "--fft-size", 1_000_000, "--min-snr-db", -27]
    done = run(sys.executable, ROOT / "examples/find_lines.py", recording(GNSS), *flags)
    found = np.array(re.findall(r"line +(-?[\d.]+) Hz", done.stdout), float)
    assert "sublinear plan" in done.stdout + done.stderr
    assert all(abs(found - frequency).min() < 2 for frequency in GNSS_SPURS)


def test_doorbell():
    chunks = analyze(recording("g001_868.3M_250k.cu8"), "--center-freq", 0)
    assert chunks
    for chunk in chunks:
        for tone in (-60_410, 39_333):
            level_db = max(line_db(chunk, tone, 60), band_db(chunk, tone))
            assert (level_db > -25) == (span(chunk)[1] > 0.3)


def test_ao73():
    chunks = analyze(recording("ao73.wav"))
    assert all(line_db(chunk, 2073.5, 1) > -35 for chunk in chunks)
    assert band_db(chunks[0], 524, widest=500) > -25
    assert band_db(chunks[0], 1725, widest=500) > -25
    assert all(band_db(chunk, 1100, widest=2000) > -25 for chunk in chunks[1:8])


def test_aalto1():
    chunks = analyze(recording("aalto1.wav"))
    keyed = [max(line_db(c, 4800, 10), band_db(c, 4800, widest=600)) > -45 for c in chunks]
    assert np.mean(keyed) > 0.8


def test_orbicraft():
    chunks = analyze(recording("orbicraft-z.wav"))
    assert chunks
    for chunk in chunks:
        start, end = span(chunk)
        bursts = [(0.18, 0.62), (1.13, 1.30), (1.83, 2.0)]
        if any(first < end and start < last for first, last in bursts):
            assert min(band_db(chunk, -5000), band_db(chunk, 7000)) > -30
        else:
            assert chunk["band_low"] == []
            assert chunk["frequencies"] == pytest.approx([0], abs=1)


@pytest.mark.parametrize("size", [1 << 14, 1 << 15, 1 << 16])
def test_ao73s_fixed_line_is_one_track(size):
    samples, rate = soundfile.read(recording("ao73.wav"), dtype="float32")
    tracks = tracks_in(samples, size, sample_rate=rate)
    (line,) = (track for track in tracks if abs(track["frequency"] - 2073.5) < 40)
    assert line["frequency"] == pytest.approx(2073.5, abs=0.5)
    assert (line["sample_start"], line["sample_count"]) == (0, len(samples) // size * size)


@pytest.mark.parametrize("size", [2048, 4096, 4800, 8192])
def test_orbicrafts_bursts_are_three_tracks(size):
    pairs, rate = soundfile.read(recording("orbicraft-z.wav"), dtype="float32")
    tracks = tracks_in(pairs.view(np.complex64).ravel(), size, sample_rate=rate)
    bursts = [track for track in tracks if abs(track["frequency"]) > 5]
    times = [(burst["start"], burst["start"] + burst["duration"]) for burst in bursts]
    truth = np.array([(0.17, 0.62), (1.13, 1.30), (1.83, 2.0)])
    assert np.array(times) == pytest.approx(truth, abs=size / rate)
    assert len(tracks) == 4


def test_the_gnss_spur_falls_by_15_db():
    parts = np.fromfile(recording(GNSS), np.int8).astype(np.float32) / 128
    samples = parts.view(np.complex64)

    def spur_db(signal):
        power = np.abs(np.fft.fft(signal * np.hanning(len(signal)))) ** 2
        near = np.abs(np.fft.fftfreq(len(signal), 1 / 4e6) + 580e3) < 20
        return 10 * np.log10(power[near].max())

    assert spur_db(cancelled(samples, 1 << 16, sample_rate=4e6)) < spur_db(samples) - 15
