# SPDX-License-Identifier: GPL-3.0-or-later
"""Each transmission in a made-up capture has one row, from the sample rate alone."""

import numpy as np
import pytest
from gnuradio import sparsefft

from benchmarks.basebands import carrier, chirps, fm, fsk, keyed, mfsk, ofdm, qpsk, swept
from benchmarks.busy_scene import busy_scene
from benchmarks.capture import NOISE_DB, Capture, boxes_of
from benchmarks.scenes import noise, tones

RATE = 250e3


def analyzed(capture, **options):
    samples = capture.samples.astype(np.float32 if np.isrealobj(capture.samples) else "c8")
    return sparsefft.analyze(
        samples, sample_rate=capture.rate, backend="cpu", random_seed=1, **options
    )


def rows_of(capture, **options):
    """The row of each transmission, in the order sent. Any other must be an artefact."""
    signals = analyzed(capture, **options).signals
    signals = signals[signals["artefact"] == ""]
    listed = boxes_of(signals)
    places = [
        place
        for sent in capture.sent
        for place, row in enumerate(listed)
        if sent.is_told_by(row, capture.line_hz)
    ]
    assert len(set(places)) == len(capture.sent) == len(listed), (capture.sent, listed)
    return signals[places]


def check_times(capture, rows, seconds):
    starts, durations, _, _ = np.transpose(capture.sent)
    assert rows["start"] == pytest.approx(starts, abs=seconds)
    assert rows["start"] + rows["duration"] == pytest.approx(starts + durations, abs=seconds)


def check_widths(capture, rows, share):
    _, _, centres, widths = np.transpose(capture.sent)
    assert rows["bandwidth"] == pytest.approx(widths, rel=share)
    assert (rows["frequency"] - centres) / widths == pytest.approx(0, abs=share / 2)


def seconds_of(capture):
    return np.arange(len(capture.samples)) / capture.rate


def mixed_scene(rng):
    capture = Capture(rng, RATE, 2)
    capture.send(carrier, -81_234, 25)
    capture.send(qpsk, -30e3, 15, baud=9600)
    capture.send(qpsk, 60e3, 15, 0.7, 0.6, baud=4800)
    return capture


def test_a_busy_capture(rng):
    rows_of(busy_scene(rng, seconds=0.8))


@pytest.mark.parametrize("snr_db", [6, 20, 45])
@pytest.mark.parametrize("rate", [48e3, 250e3, 2e6])
def test_a_packet_is_measured(rng, rate, snr_db):
    capture = Capture(rng, rate, 2e5 / rate)
    sent = capture.send(qpsk, 0.21 * rate, snr_db, 6e4 / rate, 2e4 / rate, baud=rate / 20)
    (row,) = rows = rows_of(capture)
    check_times(capture, rows, sent.duration / 50)
    check_widths(capture, rows, 0.2)
    power_db = NOISE_DB + snr_db + 10 * np.log10(sent.bandwidth / rate)
    assert (row["power_db"], row["snr_db"]) == pytest.approx((power_db, snr_db), abs=1)
    assert np.isnan(row["drift"])


def test_a_packet_of_100_microseconds(rng):
    capture = Capture(rng, 8e6, 0.04)
    for start in (0.0101, 0.0233):
        capture.send(qpsk, 1.5e6, 20, start, 100e-6, baud=1e6)
    check_times(capture, rows_of(capture), 15e-6)


GAINS_DB = {
    "step up": lambda time: 12.0 * (time > 0.93),
    "step down": lambda time: -12.0 * (time > 1.07),
    "swing": lambda time: 5 * np.sin(2 * np.pi * 1.5 * time),
}


@pytest.mark.parametrize("gain", GAINS_DB)
def test_a_change_of_gain_makes_no_row_and_splits_none(rng, gain):
    capture = mixed_scene(rng)
    capture.samples *= 10 ** (GAINS_DB[gain](seconds_of(capture)) / 20)
    check_times(capture, rows_of(capture), 0.01)


def test_a_step_of_the_noise_makes_no_row_and_splits_none(rng):
    capture = mixed_scene(rng)
    is_raised = abs(seconds_of(capture) - 1.2) < 0.3
    capture.samples += is_raised * noise(rng, len(is_raised), NOISE_DB + 6)
    check_times(capture, rows_of(capture), 0.01)


def test_an_agc_makes_no_row_of_the_noise_between_packets(rng):
    capture = Capture(rng, RATE, 2)
    for start in (0.2, 0.8, 1.4):
        capture.send(qpsk, 40e3, 25, start, 0.3, baud=25e3)
    power = np.cumsum(abs(capture.samples) ** 2)
    recent = power[500:] - power[:-500]
    capture.samples /= np.sqrt(np.pad(recent, (500, 0), "edge"))
    check_times(capture, rows_of(capture), 0.005)


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_receivers_passband_is_no_signal(rng, share):
    capture = Capture(rng, RATE, 2)
    capture.send(qpsk, 20e3, 12, 0.5, 0.1, baud=9600)
    ratios = np.fft.fftfreq(len(capture.samples)) / (share / 2)
    response = 0.01 + np.exp(-(ratios**8)) * (1 + 0.05 * np.cos(20 * ratios))
    capture.samples = np.fft.ifft(np.fft.fft(capture.samples) * response)
    check_times(capture, rows_of(capture), 0.002)


@pytest.mark.parametrize("drift", [-300, 20, 1500])
def test_a_weak_carrier_that_drifts(rng, drift):
    capture = Capture(rng, RATE, 4)
    baseband = carrier(rng, len(capture.samples), RATE, drift)
    capture.samples += baseband * tones(len(baseband), 0.2, 10 ** ((NOISE_DB - 18) / 20))
    (row,) = analyzed(capture).signals
    assert (row["start"], row["duration"]) == pytest.approx((0, 4), abs=0.15)
    assert row["frequency"] == pytest.approx(0.2 * RATE, abs=abs(drift) / 5)
    assert row["drift"] == pytest.approx(drift, rel=0.1)
    assert row["power_db"] == pytest.approx(NOISE_DB - 18, abs=1)


@pytest.mark.parametrize("snr_db", [12, 35])
@pytest.mark.parametrize(
    ("modulation", "options"),
    [
        (fsk, {"baud": 9600, "deviation_hz": 4800, "cutoff_hz": 7e3, "preamble": 200}),
        (fsk, {"baud": 2000, "deviation_hz": 30e3, "cutoff_hz": 8e3}),
        (fsk, {"baud": 300, "deviation_hz": 10e3, "cutoff_hz": 2e3}),
        (ofdm, {}),
        (fm, {}),
    ],
    ids=["GFSK with lines", "wide FSK", "slow FSK", "OFDM", "FM"],
)
def test_a_packet_of_each_kind(rng, modulation, options, snr_db):
    capture = Capture(rng, RATE, 1.5)
    for start in (0.15, 0.85):
        capture.send(modulation, -45e3, snr_db, start, 0.25, **options)
    rows = rows_of(capture)
    check_times(capture, rows, 0.004)
    check_widths(capture, rows, 0.25)


@pytest.mark.parametrize("chips", [128, 4096])
def test_chirps_are_one_packet_however_slow(rng, chips):
    capture = Capture(rng, 500e3, 1.5)
    capture.send(chirps, 100e3, 12, 0.3, 0.8, width_hz=125e3, chips=chips)
    rows = rows_of(capture)
    check_times(capture, rows, 0.005)
    check_widths(capture, rows, 0.1)


def test_each_slot_of_tdma(rng):
    capture = Capture(rng, 1e6, 0.3)
    for slot in range(24):
        capture.send(qpsk, 200e3, 20, 0.02 + 0.01 * slot, 0.002, baud=100e3)
    check_times(capture, rows_of(capture), 1e-4)


@pytest.mark.parametrize("snr_db", [12, 35])
def test_each_repeat_of_a_pulse_width_code(rng, snr_db):
    capture = Capture(rng, RATE, 1)
    chips = np.concatenate([[1, bit, bit, 0] for bit in rng.integers(2, size=24)] + [[1]])
    for repeat in range(5):
        first = int((0.2 + 0.045 * repeat) * RATE)
        capture.add(keyed(chips, RATE, baud=3000), first, 35e3, snr_db)
    check_times(capture, rows_of(capture), capture.sent[0].duration / 20)


def test_each_message_of_a_sparse_pulse_position_code(rng):
    capture = Capture(rng, RATE, 1.5)
    for start in (0.1, 0.7):
        pulses = [[1] + [0] * (8 if bit else 4) for bit in rng.integers(2, size=36)]
        chips = np.concatenate([*pulses, [1]])
        capture.add(keyed(chips, RATE, baud=2000), int(start * RATE), -60e3, 20)
    check_times(capture, rows_of(capture), 0.001)


@pytest.mark.parametrize("hz", [0, 7e3])
def test_a_channel_on_or_beside_the_spike_is_no_artefact(rng, hz):
    capture = Capture(rng, RATE, 1.5)
    capture.send(qpsk, hz, 18, 0.4, 0.5, baud=9600)
    capture.samples += 0.03 - 0.02j
    check_widths(capture, rows_of(capture), 0.2)
    signals = analyzed(capture).signals
    (spike,) = signals[signals["artefact"] != ""]
    assert spike["artefact"] == "dc"
    assert spike[["start", "duration", "frequency"]].tolist() == pytest.approx((0, 1.5, 0))
    assert spike["power_db"] == pytest.approx(20 * np.log10(abs(0.03 - 0.02j)), abs=0.5)


def test_an_image_is_marked_and_a_signal_in_its_place_is_not(rng):
    capture = Capture(rng, RATE, 1.5)
    capture.send(qpsk, 50e3, 42, 0.2, 0.3, baud=9600)
    capture.samples += 10 ** (-28 / 20) * capture.samples.conj()
    capture.send(qpsk, 80e3, 42, 0.8, 0.5, baud=9600)
    capture.send(qpsk, -80e3, 14, 0.9, 0.3, baud=9600)
    rows_of(capture)
    signals = analyzed(capture).signals
    (image,) = signals[signals["artefact"] != ""]
    assert image["artefact"] == "image"
    assert image["frequency"] == pytest.approx(-50e3, abs=1e3)


def test_the_products_of_clipping_are_marked(rng):
    capture = Capture(rng, RATE, 1.5)
    capture.send(carrier, -100e3, 30)
    capture.send(fsk, 23e3, 63, 0.5, 0.2, baud=2400, deviation_hz=1200, cutoff_hz=2e3)
    capture.samples = np.clip(capture.samples.view(float), -1, 1).view(complex)
    check_times(capture, rows_of(capture), 0.005)
    signals = analyzed(capture).signals
    (third,) = signals[(signals["low"] < -3 * 23e3) & (signals["high"] > -3 * 23e3)]
    assert third["artefact"] == "overload"


# The first window ends after 2^18 samples, and the second starts an eighth before that.
@pytest.mark.parametrize("middle", [229_376, 245_760, 250_000, 262_144])
def test_a_pair_across_a_seam_is_two_rows(rng, middle):
    capture = Capture(rng, RATE, 2)
    for hz, early in ((30e3, 0.012), (42e3, 0.007)):
        capture.send(qpsk, hz, 20, middle / RATE - early, 0.02, baud=4800)
    rows = rows_of(capture)
    check_times(capture, rows, 0.001)
    check_widths(capture, rows, 0.3)


def test_a_crowd_in_audio(rng):
    capture = Capture(rng, 12e3, 15)
    for hz in (520, 610, 700, 1010, 1090, 1500, 1580, 1660, 2100, 2400):
        capture.send(mfsk, hz, rng.uniform(12, 25), rng.uniform(0.4, 0.9), 12.64)
    ratios = (np.fft.rfftfreq(len(capture.samples), 1 / 12e3) - 1500) / 1400
    voice_filter = 1e-3 + np.exp(-(ratios**16))
    capture.samples = np.fft.irfft(np.fft.rfft(capture.samples.real) * voice_filter)
    check_times(capture, rows_of(capture), 0.5)


def test_a_faint_line_is_found_only_when_asked_for(rng):
    capture = Capture(rng, 48e3, 30)
    power_db = NOISE_DB - 39
    capture.samples += tones(len(capture.samples), 7001.3 / 48e3, 10 ** (power_db / 20))
    assert len(analyzed(capture).signals) == 0
    (row,) = analyzed(capture, min_snr_db=-40).signals
    assert row["frequency"] == pytest.approx(7001.3, abs=1)
    assert row["power_db"] == pytest.approx(power_db, abs=2)
    assert row["duration"] > 20


def test_a_level_out_of_reach_is_told(rng):
    with pytest.warns(UserWarning, match="-60"):
        found = analyzed(Capture(rng, 48e3, 2), min_snr_db=-60)
    assert -45 < found.coverage.min_snr_db < -25


def test_a_long_min_burst_skips_most_samples(rng):
    capture = Capture(rng, 2.4e6, 1)
    capture.send(carrier, -812_340, 30)
    for start, hz in ((0.11, 300e3), (0.33, -400e3), (0.7, 300e3)):
        capture.send(qpsk, hz, 20, start, 0.1, baud=100e3)
    min_burst = int(0.025 * capture.rate)
    check_times(capture, rows_of(capture, min_burst=min_burst), 0.0125)
    coverage = analyzed(capture, min_burst=min_burst).coverage
    assert coverage.min_burst <= min_burst
    assert coverage.samples_read < len(capture.samples) / 3


def test_a_keyed_carrier_at_the_centre_is_no_spike(rng):
    capture = Capture(rng, RATE, 2)
    capture.send(carrier, 0, 30, 0.5, 0.2)
    check_times(capture, rows_of(capture), 0.005)


@pytest.mark.parametrize("value", [np.nan, 1e6])
@pytest.mark.filterwarnings("ignore:.*NaN")
def test_one_wild_sample_neither_hides_nor_splits_a_signal(rng, value):
    capture = mixed_scene(rng)
    capture.samples[200_000] = value
    check_times(capture, rows_of(capture), 0.01)


def test_each_channel_of_a_raster(rng):
    capture = Capture(rng, RATE, 2)
    for place in range(6):
        capture.send(qpsk, (place - 2.5) * 12.5e3 + 2e3, rng.uniform(15, 30), baud=7500)
    check_widths(capture, rows_of(capture), 0.2)


def test_a_satellites_pass(rng):
    capture = Capture(rng, 48e3, 20)
    time = seconds_of(capture) - 10
    capture.samples += 0.005 * swept(8e3 - 3e3 * time / np.hypot(time, 4), 48e3)
    (row,) = analyzed(capture).signals
    assert (row["start"], row["duration"]) == pytest.approx((0, 20), abs=0.1)
    assert (row["low"], row["high"]) == pytest.approx((5215, 10785), abs=400)


def test_a_signal_that_stands_still_has_no_drift(rng):
    capture = Capture(rng, RATE, 3)
    for place in range(-4, 4):
        capture.send(qpsk, place * 25e3 + 10e3, 20, baud=9600)
    assert np.isnan(rows_of(capture)["drift"]).all()


def test_weak_fsk_with_distant_tones(rng):
    capture = Capture(rng, RATE, 1)
    for start in (0.1, 0.3, 0.5, 0.7):
        capture.send(fsk, 60e3, 3, start, 0.05, baud=2e3, deviation_hz=30e3, cutoff_hz=8e3)
    check_times(capture, rows_of(capture), 0.002)


def test_real_noise_gives_no_row(rng):
    samples = noise(rng, 3_000_000, NOISE_DB).real.astype(np.float32)
    for first in range(0, len(samples) - 500_000, 50_001):
        piece = samples[first : first + 500_000]
        assert len(sparsefft.analyze(piece, sample_rate=RATE, backend="cpu").signals) == 0


def test_fm_by_one_tone_is_one_row(rng):
    capture = Capture(rng, RATE, 3)
    capture.add(swept(3e3 * np.sin(2e3 * np.pi * seconds_of(capture)), RATE), 0, 40e3, 25)
    check_widths(capture, rows_of(capture), 0.2)


def test_packets_that_overlap_in_time_alone_stay_apart(rng):
    capture = Capture(rng, 2e6, 0.1)
    for step in range(8):
        for hz, late in ((580e3, 0), (520e3, 0.0012)):
            capture.send(qpsk, hz, 20, 0.01 * (1 + step) + late, 0.002, baud=20e3)
    check_times(capture, rows_of(capture), 2e-4)


@pytest.mark.parametrize("strong_db", [20, 35])
def test_faint_carriers_in_a_strong_ones_skirts_have_their_own_rows(rng, strong_db):
    rate, count = 2.4e6, 1 << 20
    hz = 312e3 + np.array([-21e3, -11.5e3, 0, 7e3, 28e3])
    levels = 10 ** (np.array([-15, -15, strong_db, -15, -15]) / 20)
    samples = 0.01 * (tones(count, hz / rate, levels) + noise(rng, count, 0))
    found = sparsefft.analyze(samples.astype("c8"), sample_rate=rate, random_seed=1)
    assert np.sort(found.signals["frequency"]) == pytest.approx(hz, abs=2)
