# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector's PDUs and its measured spectrum, and the burst tagger's marks."""

import threading

import numpy as np
import pmt
import pytest
from gnuradio import gr, sparsefft

from benchmarks.scenes import noise
from tests.support.flowgraph import Flowgraph, make_tag, time_tag, wait_until
from tests.support.messages import attach, source_of, through

RATE, CENTER = 250e3, 433.92e6
NOISE_DB = -50
NOON = 1_706_702_400


def add_packet(rng, samples, first, count, hz, baud=10e3, power_db=-25):
    """Adds continuous-phase FSK, or with a `baud` of 0 a tone. Returns what it added."""
    bits = rng.choice([-0.25, 0.25], count)[(np.arange(count) * baud / RATE).astype(int)]
    packet = 10 ** (power_db / 20) * np.exp(2j * np.pi * np.cumsum(hz + baud * bits) / RATE)
    sent = np.zeros_like(samples)
    sent[first : first + count] = packet
    samples += sent
    return sent


def make_detector(samples, **options):
    make = sparsefft.detector_f if np.isrealobj(samples) else sparsefft.detector_c
    return make(RATE, CENTER, random_seed=1, **options)


def pdus_of(samples, tags=(), **options):
    """(keys, samples) in the order of their starts, and the `ended` events by id."""
    top, detector = gr.top_block(), make_detector(samples, **options)
    top.connect(source_of(samples, tags), detector)
    bursts, events = (attach(top, detector, port) for port in ("bursts", "events"))
    top.run()
    assert detector.lost_bursts() == 0
    pdus = [bursts.get_message(index) for index in range(bursts.num_messages())]
    pdus = [(pmt.to_python(pmt.car(pdu)), pmt.to_python(pmt.cdr(pdu))) for pdu in pdus]
    ended = {event["id"]: event for event in events.values() if event["event"] == "ended"}
    return sorted(pdus, key=lambda pdu: pdu[0]["start_offset"]), ended


def likeness(keys, cut, sent):
    """1 if the PDU holds the sent samples at the times and the frequency that it states."""
    places = np.arange(
        keys["start_offset"], keys["end_offset"], round(RATE / keys["sample_rate"])
    )
    wanted = sent[places] * np.exp(-2j * np.pi * keys["relative_frequency"] / RATE * places)
    return abs(np.vdot(wanted, cut)) / np.linalg.norm(wanted) / np.linalg.norm(cut)


@pytest.mark.parametrize("is_real", [False, True])
def test_each_packet_is_a_pdu_with_its_samples_and_keys(rng, is_real):
    samples = noise(rng, 900_000, NOISE_DB)
    # The second lies across the end of a window, and the last ends with the stream.
    packets = [(50_000, 5000, 20e3), (255_000, 20_000, 90e3), (880_000, 19_000, 55e3)]
    sent = [add_packet(rng, samples, *packet) for packet in packets]
    pdus, ended = pdus_of(samples.real if is_real else samples, [time_tag(0, NOON, 0.5)])
    for (first, count, hz), truth, (keys, cut) in zip(packets, sent, pdus, strict=True):
        assert likeness(keys, cut, truth) > 0.98
        assert first - count / 5 < keys["start_offset"] <= first
        assert first + count <= keys["end_offset"] < first + 1.2 * count
        energy = np.sum(np.abs(cut) ** 2) * RATE / keys["sample_rate"]
        assert 10 * np.log10(energy / count) == pytest.approx(-25, abs=0.3)
        assert keys["center_frequency"] == pytest.approx(CENTER + hz, abs=1e3)
        assert keys["start_time"] - NOON == pytest.approx(
            0.5 + keys["start_offset"] / RATE, abs=1e-6
        )
        assert keys["duration"] == pytest.approx(len(cut) / keys["sample_rate"])
        assert keys["magnitude"] == ended[keys["burst_id"]]["snr_db"]
        assert "cut_short" not in keys
    if not is_real:
        assert keys["noise_density"] == pytest.approx(NOISE_DB - 10 * np.log10(RATE), abs=1)


def test_a_long_signal_is_cut_short_once_and_a_long_hold_loses_no_packet(rng):
    samples = noise(rng, 2_000_000, NOISE_DB)
    lasting = add_packet(rng, samples, 20_000, 1_980_000, -60e3)
    longer = add_packet(rng, samples, 40_000, 100_000, 10e3)
    packet = add_packet(rng, samples, 60_000, 10_000, 70e3)
    pdus, _ = pdus_of(samples, max_burst_seconds=0.2, hold=3, burst_bandwidth=20e3)
    assert [keys.get("cut_short") for keys, _ in pdus] == [True, True, None]
    assert [keys["duration"] for keys, _ in pdus] == pytest.approx([0.2, 0.2, 0.04], abs=0.015)
    for truth, (keys, cut) in zip((lasting, longer, packet), pdus, strict=True):
        assert keys["sample_rate"] == 50e3
        assert likeness(keys, cut, truth) > 0.98


def test_a_long_signal_is_cut_as_wide_as_it_has_drifted(rng):
    time = np.arange(2_000_000) / RATE
    sent = 0.05 * np.exp(2j * np.pi * (30e3 * time + 250 * time**2))
    samples = sent + noise(rng, len(sent), NOISE_DB)
    ((keys, cut),), _ = pdus_of(samples, max_burst_seconds=2)
    assert keys["cut_short"] and keys["duration"] == pytest.approx(2, abs=0.1)
    assert likeness(keys, cut, sent) > 0.98


def test_no_pdu_spans_a_retune_and_the_receivers_spike_gets_none(rng):
    samples = noise(rng, 600_000, NOISE_DB) + 0.05
    add_packet(rng, samples, 280_000, 20_000, 50e3)
    after = add_packet(rng, samples, 400_000, 10_000, -50e3)
    tags = [make_tag(300_000, "rx_freq", CENTER + 1e6)]
    (first, _), (second, cut) = pdus_of(samples, tags, settle_seconds=0.1)[0]
    assert first["end_offset"] == pytest.approx(300_000, abs=10)
    assert second["center_frequency"] == pytest.approx(CENTER + 950e3, abs=1e3)
    assert second["start_time"] == pytest.approx(second["start_offset"] / RATE)
    assert likeness(second, cut, after) > 0.98


def test_a_stalled_receiver_costs_pdus_that_are_counted_and_not_memory(rng, capfd):
    class Stalled(gr.basic_block):
        def __init__(self):
            super().__init__("stalled", None, None)
            self.go_on = threading.Event()
            self.message_port_register_in(pmt.intern("pdus"))
            self.set_msg_handler(pmt.intern("pdus"), self.handle)

        def handle(self, _):
            self.go_on.wait(60)

    samples = noise(rng, 250_000, NOISE_DB)
    for hz in np.arange(-105e3, 110e3, 30e3):
        add_packet(rng, samples, 10_000, 100_000, hz, baud=5e3)
    # Each PDU is then as large as its stretch of the stream.
    detector = make_detector(samples, burst_bandwidth=RATE)
    top, stalled = gr.top_block(), Stalled()
    top.connect(source_of(samples, repeat=True), detector)
    top.msg_connect(detector, "bursts", stalled, "pdus")
    top.start()
    try:
        wait_until(lambda: detector.lost_bursts() >= 10)
        waiting_bytes = stalled.nmsgs(pmt.intern("pdus")) * 100_000 * 8
    finally:
        top.stop()
        stalled.go_on.set()
        top.wait()
    assert 56 << 20 < waiting_bytes < 66 << 20
    logged = "".join(capfd.readouterr())
    assert "a burst is lost, 10 so far: a receiver on `bursts` is too slow" in logged
    assert f"bursts lost in all: {detector.lost_bursts()}" in logged


def measured_in(samples, tags=(), **options):
    graph = Flowgraph(make_detector(samples, **options), samples, tags, output=False).finished()
    messages = map(graph.messages.get_message, range(graph.messages.num_messages()))
    return [keys for keys in map(pmt.to_python, messages) if "measured_mean_db" in keys]


def test_spectrum_messages_hold_the_measured_mean_and_maximum_of_their_tuning(rng):
    samples = noise(rng, 600_000, NOISE_DB)
    add_packet(rng, samples, 100_000, 1000, 50e3, baud=0)
    messages = measured_in(samples, [make_tag(300_000, "rx_freq", CENTER + 1e6)])
    assert {keys["center_freq"] for keys in messages} == {CENTER, CENTER + 1e6}
    for keys in messages:
        count = len(keys["measured_mean_db"])
        assert keys["measured_low"] == pytest.approx(keys["center_freq"] - RATE / 2, abs=1e3)
        assert keys["measured_step"] * count == pytest.approx(RATE)
        assert all(keys["measured_max_db"] >= keys["measured_mean_db"])
    floor_db = np.median([keys["measured_mean_db"] for keys in messages])
    assert floor_db == pytest.approx(NOISE_DB - 10 * np.log10(RATE), abs=0.3)

    (keys,) = (keys for keys in messages if max(keys["measured_max_db"]) > floor_db + 35)
    peak_hz = keys["measured_low"] + keys["measured_step"] * np.argmax(keys["measured_max_db"])
    assert peak_hz == pytest.approx(CENTER + 50e3, abs=keys["measured_step"])
    assert not measured_in(samples, min_burst=0)


@pytest.mark.parametrize("size", [1 << 11, 1 << 14])
def test_each_message_has_the_measurement_of_its_own_chunk(rng, size):
    samples = noise(rng, 40 * size, NOISE_DB)
    for chunk in (7, 8, 31):
        add_packet(rng, samples, chunk * size + size // 4, size // 2, 50e3, baud=0)
    peaks_db = [max(keys["measured_max_db"]) for keys in measured_in(samples, fft_size=size)]
    assert len(peaks_db) == 40
    assert list(np.flatnonzero(peaks_db > np.median(peaks_db) + 20)) == [7, 8, 31]


def marks_of(samples, size, tags=()):
    (sink,) = through(sparsefft.burst_tagger_c(), samples, size, tags, sample_rate=RATE)
    return [
        (tag.offset, pmt.to_python(tag.value))
        for tag in sink.tags()
        if str(tag.key) in ("new_burst", "gone_burst")
    ]


@pytest.mark.parametrize("size", [1 << 12, 1 << 14, 1 << 16])
@pytest.mark.parametrize(
    ("count", "baud", "snr_db"), [(10_649, 10e3, 20), (10_649, 0, -5), (6000, 25e3, 10)]
)
def test_the_taggers_marks_fit_a_packet_beside_a_stronger_carrier(
    rng, size, count, baud, snr_db
):
    for first in rng.integers(70_000, 140_000, 3):
        samples = noise(rng, 1 << 18, NOISE_DB)
        add_packet(rng, samples, 0, len(samples), 5e3, baud=0, power_db=-10)
        add_packet(rng, samples, first, count, -60e3, baud, NOISE_DB + snr_db)
        marks = [at for at, keys in marks_of(samples, size) if keys["relative_frequency"] < 0]
        assert marks == pytest.approx([first, first + count - 1], abs=0.025 * count)


def test_the_taggers_marks_fit_a_wide_packet_that_fills_whole_chunks(rng):
    first, count = 54_634, 15_000
    samples = noise(rng, 1 << 17, NOISE_DB)
    add_packet(rng, samples, first, count, 4e3, baud=90e3, power_db=NOISE_DB + 20)
    marks = [at for at, _ in marks_of(samples, 1 << 12)]
    assert marks == pytest.approx([first, first + count - 1], abs=30)


def test_the_taggers_keys_serve_gr_iridium_too(rng):
    samples = noise(rng, 1 << 18, NOISE_DB)
    for first, hz in ((30_000, 40e3), (150_000, -40e3)):
        add_packet(rng, samples, first, 10_000, hz, power_db=-40)
    # A source's clock need not be UTC.
    marks = marks_of(samples, 1 << 14, [time_tag(0, 7, 0.25)])
    assert [keys["id"] for _, keys in marks] == [0, 0, 10, 10]
    for at, keys in marks[::2]:
        assert keys["timestamp"] == pytest.approx((7.25 + at / RATE) * 1e9, abs=2)
        assert keys["noise"] == pytest.approx(NOISE_DB - 10 * np.log10(RATE), abs=1)
        assert keys["magnitude"] == pytest.approx(-40, abs=1)
        in_band_db = keys["noise"] + 10 * np.log10(keys["bandwidth"])
        assert keys["snr_db"] == pytest.approx(-40 - in_band_db, abs=1.5)
