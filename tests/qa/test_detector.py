# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector block, on generated signals."""

import csv
import json
import math
import sys
import time

import numpy as np
import pmt
import pytest
import yaml
from gnuradio import blocks, gr, sparsefft

from benchmarks.scenes import noise, tones
from tests.support.commands import ROOT, run
from tests.support.flowgraph import Flowgraph, make_tag, time_tag, wait_until
from tests.support.messages import attach, source_of

RATE, CENTER = 250e3, 433.92e6
NOISE_DB = -50
NOON = 1_706_702_400


def carriers(rng, seconds, hz, power_db=-30):
    count = round(seconds * RATE)
    amplitudes = np.broadcast_to(10 ** (np.array(power_db) / 20), np.shape(hz))
    return tones(count, np.array(hz) / RATE, amplitudes) + noise(rng, count, NOISE_DB)


def add_packet(rng, samples, start, seconds, hz, baud=10e3, power_db=-25):
    """Continuous-phase FSK, with its tones one baud rate apart."""
    first, count = round(start * RATE), round(seconds * RATE)
    bits = rng.choice([-0.5, 0.5], count)[(np.arange(count) * baud / RATE).astype(int)]
    turns = np.cumsum(hz + baud * bits) / RATE
    samples[first : first + count] += 10 ** (power_db / 20) * np.exp(2j * np.pi * turns)


def make_detector(samples=1j, **options):
    make = sparsefft.detector_f if np.isrealobj(samples) else sparsefft.detector_c
    return make(**{"sample_rate": RATE, "center_freq": CENTER, "random_seed": 1} | options)


def rows_of(events):
    """Also checks that each id appears once, and then ends or is withdrawn."""
    for signal_id in {event["id"] for event in events}:
        kinds = [event["event"] for event in events if event["id"] == signal_id]
        assert kinds in (["appeared", "ended"], ["appeared", "withdrawn"])
    ended = [event for event in events if event["event"] == "ended"]
    return sorted(ended, key=lambda row: (round(row["start"], 1), row["frequency"]))


def listed(samples, tags=(), **options):
    detector = make_detector(samples, **options)
    graph = Flowgraph(detector, samples, tags, output=False)
    events = attach(graph, detector, "events")
    graph.run()
    return rows_of(events.values())


def column(rows, key):
    return [row[key] for row in rows]


@pytest.mark.parametrize("is_real", [False, True])
def test_a_carrier_is_one_row(rng, is_real):
    samples = carriers(rng, 2, 31_250.7)
    [row] = listed(samples.real if is_real else samples)
    assert row["frequency"] == pytest.approx(CENTER + 31_250.7, abs=1)
    assert row["power_db"] == pytest.approx(-30, abs=0.2)
    assert (row["start"], row["duration"]) == pytest.approx((0, 2), abs=0.14)
    assert row["artefact"] == ""


@pytest.mark.parametrize("is_real", [False, True])
def test_each_packet_is_one_row_wherever_the_chunks_meet(rng, is_real):
    seam = make_detector().fft_size() / RATE
    # The last one is in the tail, which makes no chunk.
    starts, khz = [0.05, 2 * seam - 0.01, 0.5, 0.6, 7 * seam + 0.01], [30, 90, 60, 60, 40]
    samples = noise(rng, round((7 * seam + 0.05) * RATE), NOISE_DB)
    for start, each in zip(starts, khz, strict=True):
        add_packet(rng, samples, start, 0.02, 1e3 * each)
    rows = listed(samples.real if is_real else samples)
    assert column(rows, "start") == pytest.approx(starts, abs=0.002)
    assert column(rows, "duration") == pytest.approx([0.02] * 5, abs=0.003)
    assert column(rows, "frequency") == pytest.approx(CENTER + 1e3 * np.array(khz), abs=3e3)
    assert column(rows, "power_db") == pytest.approx([-25] * 5, abs=1)
    assert all(math.isnan(row["drift"]) and row["snr_db"] > 30 for row in rows)


def test_hold_joins_packets(rng):
    samples = noise(rng, round(RATE), NOISE_DB)
    for start in (0.3, 0.4):
        add_packet(rng, samples, start, 0.02, 60e3)
    assert column(listed(samples, hold=0.1), "duration") == pytest.approx([0.12], abs=0.003)


class Stalling(gr.sync_block):
    """A source that never ends, and has no more than these samples."""

    def __init__(self, samples):
        super().__init__("stalling", None, [np.complex64])
        self.left = samples

    def work(self, input_items, output_items):
        piece, self.left = np.split(self.left, [len(output_items[0])])
        output_items[0][: len(piece)] = piece
        time.sleep(0 if len(piece) else 0.005)
        return len(piece)


@pytest.mark.parametrize("start", [0.01, 0.4, 0.52])
@pytest.mark.parametrize(("seconds", "baud"), [(0.005, 10e3), (0.25, 10e3), (0.25, 0)])
def test_a_signal_appears_within_a_quarter_of_a_second(rng, start, seconds, baud):
    samples = noise(rng, round((start + 0.25) * RATE), NOISE_DB)
    add_packet(rng, samples, start, seconds, 60e3, baud)
    top, source, detector = gr.top_block(), Stalling(samples), make_detector()
    top.connect(source, detector)
    events = attach(top, detector, "events")
    top.start()
    try:
        wait_until(events.num_messages)
    finally:
        top.stop()
        top.wait()
    first = events.values()[0]
    assert first["event"] == "appeared"
    assert first["frequency"] == pytest.approx(CENTER + 60e3, abs=6e3)


def test_a_line_under_a_chunks_reach_is_summed_or_a_warning_says_how_far(rng, capfd):
    samples = carriers(rng, 8, 20e3, NOISE_DB - 37)
    assert make_detector(min_snr_db=-38).plan().min_snr_db > -34
    [row] = listed(samples, min_snr_db=-38)
    assert row["frequency"] == pytest.approx(CENTER + 20e3, abs=5)
    assert row["power_db"] == pytest.approx(NOISE_DB - 37, abs=1.5)
    assert "not reached" not in "".join(capfd.readouterr())
    listed(samples[:500_000], min_snr_db=-60)
    assert "".join(capfd.readouterr()).count("min_snr_db (-60) was not reached") == 1


@pytest.mark.parametrize(("power_db", "warnings"), [(-3, 0), (3, 1)])
def test_clipping_is_one_warning(rng, capfd, power_db, warnings):
    samples = carriers(rng, 1, 20_123.4, power_db)
    listed(samples.real.clip(-1, 1) + 1j * samples.imag.clip(-1, 1))
    assert "".join(capfd.readouterr()).count("clip at full scale") == warnings


def test_it_has_the_analyzers_ports(rng):
    samples = carriers(rng, 1, 20e3).astype(np.complex64)
    detector = make_detector(fft_size=50_000)
    graph = Flowgraph(detector, samples).finished()
    assert np.array_equal(graph.sink.data(), samples)
    assert graph.starts() == [0, 50_000, 100_000, 150_000, 200_000]
    assert len(sparsefft.spectra_from_tags(graph.sink.tags())) == 5
    assert pmt.to_python(graph.ends.get_message(0)) == len(samples)


@pytest.mark.parametrize("rate", [8e3, 48e3, 2.4e6, 20e6])
def test_a_chunk_lasts_about_a_tenth_of_a_second(rate):
    assert 0.07 < sparsefft.detector_c(rate).fft_size() / rate < 0.142


def test_a_retune_parts_the_rows_and_the_settling_samples_make_none(rng):
    samples = np.concatenate([carriers(rng, 1.3, 20e3), carriers(rng, 1, -70e3)])
    tags = [make_tag(round(RATE), "rx_freq", 868e6)]
    rows = listed(samples, tags, settle_seconds=0.31)
    assert column(rows, "frequency") == pytest.approx([CENTER + 20e3, 868e6 - 70e3], abs=1)
    assert column(rows, "start") == pytest.approx([0, 1.31], abs=0.01)
    assert column(rows, "center_freq") == [CENTER, 868e6]


def test_times_follow_the_sources_clock_through_a_gap(rng):
    samples = np.concatenate([carriers(rng, 1, 20e3), carriers(rng, 1, -70e3)])
    rows = listed(samples, [time_tag(0, NOON, 0.0), time_tag(round(RATE), NOON + 60, 0.5)])
    assert column(rows, "start") == pytest.approx([0, 60.5], abs=0.01)
    assert column(rows, "utc_seconds") == pytest.approx([NOON, NOON + 60.5], abs=0.01)
    assert column(rows, "sample_start") == pytest.approx([0, RATE], abs=0.01 * RATE)


def test_ppm_makes_the_frequencies_true(rng):
    [row] = listed(carriers(rng, 1, 100e3), ppm=-60)
    assert row["frequency"] == pytest.approx((CENTER + 100e3) * (1 - 60e-6), abs=1)


@pytest.mark.parametrize(
    ("option", "value", "left_khz"),
    [
        ("min_power_db", -35, [-80, 0, 60]),
        ("ignore_dc", True, [-80, -30, 60]),
        ("search_ranges", [(CENTER - 40e3, CENTER + 70e3)], [-30, 0, 60]),
        ("ignore_ranges", [(CENTER + 50e3, CENTER + 70e3)], [-80, -30, 0]),
    ],
)
def test_signals_are_picked_by_level_and_range(rng, option, value, left_khz):
    samples = carriers(rng, 1, [-80e3, -30e3, 0, 60e3], [-25, -45, -25, -25])
    rows = listed(samples, **{option: value})
    assert [round((hz - CENTER) / 1e3) for hz in column(rows, "frequency")] == left_khz


def test_ids_go_on_through_a_new_level_an_unlock_and_a_stop(rng, tmp_path):
    top, detector, path = gr.top_block(), make_detector(), tmp_path / "log.jsonl"
    source = source_of(carriers(rng, 4, 20e3), repeat=True)
    top.connect(source, blocks.throttle(8, 4 * RATE), detector)
    top.msg_connect(detector, "events", sparsefft.logger(path), "events")

    def wait_for_appearances(count):
        wait_until(lambda: path.read_text().count("appeared") >= count)

    top.start()
    wait_for_appearances(1)
    detector.set_min_snr_db(-10)
    wait_for_appearances(2)
    top.lock()
    top.unlock()
    wait_for_appearances(3)
    top.stop()
    top.wait()
    rows = rows_of([json.loads(line) for line in path.read_text().splitlines()])
    assert column(rows, "frequency") == pytest.approx([CENTER + 20e3] * 3, abs=1)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("sample_rate", 0),
        ("center_freq", math.inf),
        ("fft_size", 3),
        ("chunk_overlap", 16),
        ("min_snr_db", math.nan),
        ("backend", "abacus"),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value):
    with pytest.raises(ValueError, match=option):
        make_detector(**{option: value})


def test_the_example_lists_its_carrier_and_its_packets(tmp_path):
    run("grcc", "--output", tmp_path, ROOT / "examples/list_transmissions.grc")
    printed = run(sys.executable, tmp_path / "list_transmissions.py").stdout
    table = csv.DictReader(line for line in printed.splitlines() if " :" not in line)
    rows = [row for row in table if row["event"] == "ended"]
    megahertz = sorted(float(row["frequency"]) / 1e6 for row in rows)
    assert megahertz == pytest.approx([433.67] + [434.12] * 4, abs=0.005)


def test_every_grc_parameter_reaches_the_block(tmp_path):
    live = {"hold": 0.5, "min_burst": 999, "min_snr_db": -7, "fft_size": 5000, "sparsity": 3}
    live |= {"search_ranges": [(1, 9)], "ignore_ranges": [(2, 3)], "ignore_dc": True}
    live |= {"min_power_db": -70, "ppm": 1.5, "settle_seconds": 0.25}
    engine = {"random_seed": 4, "backend": "cpu", "max_devices": 1, "device_ids": [1000]}
    graph = yaml.safe_load((ROOT / "examples/list_transmissions.grc").read_text())
    parameters = {block["name"]: block["parameters"] for block in graph["blocks"]}
    parameters["detector"] |= {name: str(value) for name, value in (live | engine).items()}
    parameters["logger"]["path"] = str(tmp_path / "log.csv")
    (tmp_path / "changed.grc").write_text(yaml.safe_dump(graph))
    run("grcc", "--output", tmp_path, tmp_path / "changed.grc")
    module = {"__name__": "changed"}
    exec((tmp_path / "list_transmissions.py").read_text(), module)

    detector = module["list_transmissions"]().detector
    assert {name: getattr(detector, name)() for name in live} == live
    assert {name: getattr(detector.config(), name) for name in engine} == engine
