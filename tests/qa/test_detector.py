# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector block, on generated signals."""

import json
import math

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
