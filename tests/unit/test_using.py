# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with a list: cutouts, tracks, the measured spectrum and channels."""

import os
import threading

import numpy as np
import pytest
from gnuradio.sparsefft import analyze
from gnuradio.sparsefft.recordings import sources
from scipy.signal import resample, welch

from benchmarks.scenes import noise
from tests.support.packets import (
    CENTRE,
    RATE,
    add_packet,
    beacon,
    bits_in,
    swept_recording,
    two_packets,
)


def packet_ids(found):
    return found.signals["id"][found.signals["duration"] < 0.1]


def analyze_piped(tmp_path, samples, **options):
    os.mkfifo(pipe := tmp_path / "piped.cf32")
    writer = threading.Thread(target=pipe.write_bytes, args=(samples.tobytes(),), daemon=True)
    writer.start()
    return analyze(pipe, **options)


@pytest.mark.parametrize("kind", ["array", "file", "pipe", "real", "ppm", "skipping"])
def test_a_cutout_holds_its_packet_at_its_own_level(kind, rng, tmp_path):
    samples, sent = two_packets(rng)
    options = {"sample_rate": RATE, "center_freq": CENTRE}
    options |= {"ppm": {"ppm": 100}, "skipping": {"min_burst": 4096}}.get(kind, {})
    samples.tofile(tmp_path / "a.cf32")
    if kind == "pipe":
        found = analyze_piped(tmp_path, samples, **options)
    else:
        source = {"file": tmp_path / "a.cf32", "real": samples.real}.get(kind, samples)
        found = analyze(source, **options)

    scale = 1 + options.get("ppm", 0) / 1e6
    for id_, packet in zip(packet_ids(found), sent, strict=True):
        cut = found.extract(id_)
        assert cut.samples.dtype == np.complex64
        assert cut.center_freq == pytest.approx(scale * (CENTRE + packet.hz), abs=1000)
        assert 4 * packet.baud < cut.sample_rate < 12 * packet.baud
        assert len(cut.samples) / cut.sample_rate < 2.2 * packet.seconds
        assert not cut.is_cut_short
        energy = np.sum(np.abs(cut.samples) ** 2) / cut.sample_rate
        assert 10 * np.log10(energy / packet.seconds) == pytest.approx(-30, abs=0.3)
        stated = cut.sample_rate / scale, cut.start * scale
        assert bits_in(cut.samples, *stated, packet) == packet.bits


def test_a_cutout_has_the_width_and_length_that_are_asked_for(rng):
    found = analyze(two_packets(rng)[0], sample_rate=RATE)
    id_ = packet_ids(found)[0]
    assert found.extract(id_, bandwidth=50e3).sample_rate == RATE / 2
    short = found.extract(id_, max_samples=100)
    assert (len(short.samples), short.is_cut_short) == (100, True)
    for name, value in [("bandwidth", 0), ("bandwidth", np.nan), ("max_samples", -1)]:
        with pytest.raises(ValueError, match=name):
            found.extract(id_, **{name: value})
    for bad in (99, -1, "0", 0.5, None):
        for method in (found.extract, found.track):
            with pytest.raises(ValueError, match=r"id .* must be one of"):
                method(bad)


@pytest.mark.filterwarnings("ignore:the last")
def test_what_has_left_a_pipe_is_refused_or_marked(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_HISTORY_BYTES", 1 << 16)
    found = analyze_piped(tmp_path, two_packets(rng)[0], sample_rate=RATE, fft_size=4096)
    with pytest.raises(ValueError, match="has left the pipe"):
        found.extract(packet_ids(found)[0])
    assert found.extract(found.signals["id"][0]).is_cut_short


def test_a_track_is_the_curve_and_following_it_holds_the_signal_at_zero(rng):
    samples, hz_at = beacon(rng, seconds=20, rate=48e3)
    found = analyze(samples, sample_rate=48e3)
    (id_,) = found.signals["id"]
    track = found.track(id_)
    assert len(track) >= 20
    assert np.ptp(track["time"]) > 19
    assert track["frequency"] == pytest.approx(hz_at(track["time"]), abs=1)
    assert track["power_db"] == pytest.approx(-30, abs=0.5)

    plain, followed = found.extract(id_), found.extract(id_, follow=True)
    assert followed.sample_rate < 150 < np.ptp(track["frequency"]) < plain.sample_rate
    inner = followed.samples[len(followed.samples) // 20 : -len(followed.samples) // 20]
    turns = np.angle(inner[1:] / inner[:-1]) / (2 * np.pi)
    assert np.abs(turns * followed.sample_rate).max() < 1.5
    assert 20 * np.log10(np.abs(inner)) == pytest.approx(-30, abs=1)

    (outline,) = found.plot().axes[0].patches
    times, kilohertz = outline.get_xy().T
    assert len(times) > 40
    assert 1000 * kilohertz == pytest.approx(hz_at(times), abs=3)


@pytest.mark.parametrize(("baud", "depth", "within_hz"), [(None, 0.9, 1), (1000, 0.6, 40)])
def test_a_fading_or_modulated_signal_has_a_point_for_each_chunk(baud, depth, within_hz, rng):
    rate = 48e3
    carrier, hz_at = beacon(rng, seconds=20, rate=rate, noise_db=-200, swing_hz=1000)
    time = np.arange(len(carrier)) / rate
    if baud:
        symbols = rng.choice([-1, 1], 20 * baud)
        carrier *= resample(symbols, len(carrier))
    samples = carrier * (1 + depth * np.sin(time)) + noise(rng, len(carrier), -35)
    found = analyze(samples, sample_rate=rate)
    track = found.track(found.signals["id"][np.argmax(found.signals["duration"])])[1:-1]
    assert np.ptp(track["time"]) > 17
    assert np.diff(track["time"]).max() < 1.8 * found.coverage.fft_size / rate
    assert track["frequency"] == pytest.approx(hz_at(track["time"]), abs=within_hz)
    amplitudes = 10 ** ((track["power_db"] + 30) / 20)
    assert amplitudes == pytest.approx(1 + depth * np.sin(track["time"]), abs=0.15)
    if baud is None:
        outlines = [patch.get_xy()[:, 0] for patch in found.plot().axes[0].patches]
        assert any(np.isin(track["time"], times).all() for times in outlines)


@pytest.mark.parametrize("is_real", [False, True])
def test_the_spectrum_is_welchs_and_its_maximum_shows_a_packet(is_real, rng):
    samples = noise(rng, 300_000, -40) + 0.01
    add_packet(rng, samples, 60e3, 0.5, bits=32)
    samples = samples.real if is_real else samples
    spectrum = analyze(samples, sample_rate=RATE, center_freq=CENTRE).spectrum()

    size = len(spectrum) * (1 + is_real)
    hz, density = welch(samples, RATE, nperseg=size, detrend=False, return_onesided=False)
    order = np.argsort(hz)[-len(spectrum) :]
    assert spectrum["frequency"] == pytest.approx(CENTRE + hz[order], abs=1e-3)
    # A full-scale cosine has 0 dBFS, and half of its power lies at negative frequencies.
    welch_db = 10 * np.log10(density[order] * (4 if is_real else 1))
    assert spectrum["mean_db"] == pytest.approx(welch_db, abs=0.01)
    at_packet, beside = (np.argmin(np.abs(hz[order] - f)) for f in (61e3, 100e3))
    assert spectrum["max_db"][at_packet] > spectrum["max_db"][beside] + 10


def test_the_fast_scan_has_cutouts_tracks_and_channels_but_no_spectrum(rng):
    samples, hz_at = beacon(rng, seconds=20, rate=12e3)
    found = analyze(samples, sample_rate=12e3, min_burst=0)
    (id_,) = found.signals["id"]
    track = found.track(id_)
    assert track["frequency"] == pytest.approx(hz_at(track["time"]), abs=1)
    level = np.median(np.abs(found.extract(id_, follow=True).samples))
    assert 20 * np.log10(level) == pytest.approx(-30, abs=0.5)
    assert found.channels()["occupancy"] == pytest.approx([1], abs=0.02)
    with pytest.raises(ValueError, match="min_burst"):
        found.spectrum()


def test_packets_on_one_frequency_are_one_channel(rng):
    samples = noise(rng, 500_000, -50) + 0.01
    plan = {-80e3: 6, -67e3: 2, 30e3: 1}
    for hz, count in plan.items():
        for index in range(count):
            add_packet(
                rng, samples, hz + rng.uniform(-300, 300), abs(hz) / 2e5 + 1.7 * index / count
            )
    channels = analyze(samples, sample_rate=RATE).channels()
    assert channels["frequency"] == pytest.approx(list(plan), abs=600)
    assert channels["count"].tolist() == list(plan.values())
    assert channels["occupancy"] == pytest.approx(0.04 * channels["count"] / 2, rel=0.05)
    assert channels["power_db"] == pytest.approx(-30, abs=0.5)
    assert len(analyze(noise(rng, 50_000, -50), sample_rate=RATE).channels()) == 0


def test_a_transmitter_is_one_channel_whichever_tuning_saw_it(rng, tmp_path):
    path, transmitters = swept_recording(rng, tmp_path)
    found = analyze(path)
    channels = found.channels()
    assert len(found.signals) > 3 * len(channels)
    assert channels["frequency"] == pytest.approx([one.hz for one in transmitters], abs=1500)
    assert channels["bandwidth"] == pytest.approx(
        [one.width for one in transmitters], rel=0.15, abs=100
    )
    assert channels["power_db"] == pytest.approx(-30, abs=1)
    assert channels["occupancy"] == pytest.approx([one.duty for one in transmitters], abs=0.03)

    spectrum = found.spectrum()
    assert np.diff(spectrum["frequency"]) == pytest.approx(RATE / 256)
    last = found.signals[
        (found.signals["bandwidth"] < 100) & (found.signals["power_db"] > -31)
    ][-1]
    cut = found.extract(last["id"])
    assert np.median(np.abs(cut.samples)) == pytest.approx(10 ** (-30 / 20), rel=0.05)
    assert cut.start == pytest.approx(last["start"], abs=1e-3)
