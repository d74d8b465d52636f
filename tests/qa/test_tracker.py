# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import sparsefft

from benchmarks.scenes import noise
from tests.support.messages import (
    CHUNK_SECONDS,
    RATE,
    SIZE,
    detections,
    ended,
    outputs_for,
    spectrum,
    sweep,
    through,
    tracks_in,
)

LINE = (1e5, -20)


def tracks_of(chunks, **options):
    """Each chunk is a list of lines (pairs) and bands (triples)."""
    messages = [
        spectrum(index, [s for s in chunk if len(s) == 2], [s for s in chunk if len(s) == 3])
        for index, chunk in enumerate(chunks)
    ]
    return ended(outputs_for(sparsefft.tracker(**options), messages, "events")[0])


def spans(tracks):
    return [
        tuple(round(t[key] / CHUNK_SECONDS) for key in ("start", "duration")) for t in tracks
    ]


def test_a_track_has_its_time_frequency_drift_bandwidth_and_power():
    chunks = [[], *([(1e5 + 10 * index, -20), (2e5, 2.1e5, -30)] for index in range(11))]
    line, band = tracks_of(chunks)
    assert spans([line, band]) == [(1, 11), (1, 11)]
    assert (line["sample_start"], line["sample_count"]) == (SIZE, 11 * SIZE)
    keys = ("frequency", "drift", "bandwidth", "power_db")
    assert [line[k] for k in keys] == pytest.approx(
        [100050, 10 / CHUNK_SECONDS, RATE / SIZE, -20]
    )
    assert [band[k] for k in keys] == pytest.approx([2.05e5, 0, 1e4, -30], abs=1e-6)


@pytest.mark.parametrize(
    ("options", "longest_fade"),
    [({}, 3), ({"hold_seconds": 0}, 1), ({"hold_chunks": 5}, 5), ({"hold_seconds": 0.5}, 7)],
)
def test_a_fade_up_to_the_hold_is_ridden_out(options, longest_fade):
    def fading(count):
        return tracks_of([[LINE]] * 2 + [[]] * count + [[LINE]] * 2 + [[]] * 20, **options)

    assert spans(fading(longest_fade)) == [(0, 4 + longest_fade)]
    assert spans(fading(longest_fade + 1)) == [(0, 2), (3 + longest_fade, 2)]


def test_detections_time_packets_within_a_chunk_and_across_a_seam():
    rows = [
        [(1e5, 1e4, 1000, 9000, -20), (1e5, 1e4, 60000, SIZE, -25)],
        [(1e5, 1e4, 0, 700, -25)],
    ]
    messages = [spectrum(i, detections=detections(*each)) for i, each in enumerate(rows)]
    tracker = sparsefft.tracker(hold_seconds=0, hold_chunks=0)
    tracks = ended(outputs_for(tracker, messages, "events")[0])
    keys = ("sample_start", "sample_count", "power_db", "drift")
    assert np.array([[track[key] for key in keys] for track in tracks]) == pytest.approx(
        np.array([[1000, 8000, -20, 0], [60000, SIZE - 60000 + 700, -25, 0]])
    )


def test_tolerance_lets_a_signal_jump():
    chunks = [[LINE], [LINE], [(1e5 + 500, -20)]]
    assert len(tracks_of(chunks)) == 2
    assert len(tracks_of(chunks, tolerance_hz=600)) == 1


def test_a_line_outlasts_a_burst_over_it_and_the_bursts_parts_are_no_tracks():
    burst = (0.9e5, 1.1e5, 0)
    tracks = tracks_of([[LINE]] * 3 + [[burst, (0.95e5, -5)]] + [[burst]] * 9 + [[LINE]] * 2)
    assert spans(tracks) == [(0, 15), (3, 10)]


def test_what_lasts_or_stands_out_within_a_band_is_a_track():
    passband = (0, 2e5, -20)
    tracks = tracks_of([[passband, LINE]] * 5 + [[passband, LINE, (1e4, 2e4, -10)]])
    assert spans(tracks) == [(0, 6), (0, 6), (5, 1)]


def test_a_band_that_comes_in_pieces_stays_one_track():
    whole, pieces = [(1e5, 2e5, -30)], [(1e5, 1.4e5, -33), (1.6e5, 2e5, -33)]
    assert spans(tracks_of([whole, whole, pieces, whole])) == [(0, 4)]


def test_times_follow_the_sources_clock_through_a_gap_and_ids_a_retune():
    def timed(index, seconds, lines, **changes):
        time = pmt.make_tuple(pmt.from_uint64(1_700_000_000 + seconds), pmt.from_double(0))
        return spectrum(index, lines, rx_time=time, **changes)

    messages = [spectrum(0, [LINE]), timed(1, 0, [LINE], center_freq=5e4), timed(2, 10, [LINE])]
    first, second = ended(outputs_for(sparsefft.tracker(), messages, "events")[0])
    assert spans([first]) == [(0, 2)]
    assert second["start"] == pytest.approx(CHUNK_SECONDS + 10)
    assert second["utc_seconds"] == 1_700_000_010


def test_the_map_lists_baseband_centres_and_widths_when_they_change():
    chunks = [spectrum(i, [(1.2e6, 0)], [(0.8e6, 0.9e6, 0)], center_freq=1e6) for i in range(3)]
    full, empty = outputs_for(sparsefft.tracker(), chunks, "map_out")[0]
    assert np.array(full) == pytest.approx(np.array([[-1.5e5, 1e5], [2e5, RATE / SIZE]]))
    assert len(empty) == 0


@pytest.mark.parametrize(
    ("size", "drift", "weaker_db", "seconds"),
    [
        (4096, 2e3, 0, 2),
        (4096, 3e4, -6, 2),
        (1 << 14, 2e4, -3, 3),
        (4096, 6e5, 0, 0.4),
        (SIZE, 150, -10, 4),
        (SIZE, 2e4, 0, 4),
    ],
)
def test_two_carriers_that_cross_keep_their_ids_and_drifts(
    rng, size, drift, weaker_db, seconds
):
    count = int(seconds * RATE)
    samples = (
        sweep(count, 1e5 - drift * seconds / 2, drift)
        + sweep(count, 1e5 + 0.7 * drift * seconds / 2, -0.7 * drift) * 10 ** (weaker_db / 20)
        + noise(rng, count, -10)
    )
    tracks = sorted(tracks_in(samples, size), key=lambda track: -track["drift"])
    assert [track["drift"] for track in tracks] == pytest.approx(
        [drift, -0.7 * drift], rel=0.05
    )
    assert all(track["duration"] > 0.95 * seconds for track in tracks)


def test_a_carrier_keeps_its_id_as_it_starts_and_stops_drifting(rng):
    count = 45 * SIZE
    drift = np.where(np.abs(np.arange(count) / count - 0.5) < 1 / 6, 8e3, 0)
    carrier = np.exp(2j * np.pi * np.cumsum(1e5 + np.cumsum(drift) / RATE) / RATE)
    assert spans(tracks_in(carrier + noise(rng, count, -10), SIZE)) == [(0, 45)]


@pytest.mark.parametrize("overlap", [0, 2048])
def test_the_burst_tagger_marks_first_and_last_samples_and_changes_none(rng, overlap):
    size, count = 4096, 600_000
    samples = noise(rng, count, -30)
    bursts = [(10_000, 50_000, 0.1), (30_000, 400_000, -0.2), (550_000, count, 0.1)]
    for first, end, frequency in bursts:
        samples[first:end] += sweep(end - first, frequency * RATE, 0) / 10
    samples = samples.astype(np.complex64)
    options = {"center_freq": 4e8, "chunk_overlap": overlap}
    (sink,) = through(sparsefft.burst_tagger_c(), samples, size, **options)

    assert np.array_equal(sink.data(), samples)
    tags = {
        key: [t for t in sink.tags() if str(t.key) == key]
        for key in ("new_burst", "gone_burst")
    }
    assert len(sparsefft.spectra_from_tags(sink.tags())) == (count - overlap) // (
        size - overlap
    )
    for index, (burst, new, gone) in enumerate(zip(bursts, *tags.values(), strict=True)):
        assert (new.offset, gone.offset) == pytest.approx(burst[:2], abs=100)
        for value in (pmt.to_python(new.value), pmt.to_python(gone.value)):
            assert (value["burst_id"], value["center_frequency"]) == (index, 4e8)
            assert value["relative_frequency"] == pytest.approx(burst[2], abs=0.002)
            assert value["noise_density"] == pytest.approx(-90, abs=1)
        assert value["magnitude"] == pytest.approx(-20, abs=1)


@pytest.mark.parametrize(
    ("size", "overlap"), [(4096, 0), (4096, 2048), (4096, 3072), (SIZE, 0), (SIZE, SIZE // 2)]
)
def test_a_keyed_tone_is_one_track_wherever_its_ends_fall(rng, size, overlap):
    for _ in range(6):
        samples = 0.1 * sweep(10 * size, rng.uniform(-4e5, 4e5), 0)
        first, end = (size * (rng.random(2) + np.array([2, 7]))).astype(int)
        samples[:first] = samples[end:] = 0
        (track,) = tracks_in(samples + noise(rng, 10 * size, -50), size, chunk_overlap=overlap)
        assert abs(track["sample_start"] - first) < size
        assert abs(track["sample_start"] + track["sample_count"] - end) < size


@pytest.mark.parametrize("burst_db", [-15, -25, -32])
def test_a_burst_over_a_weak_band_of_its_width_is_a_track_of_its_own(burst_db):
    weak, strong = [(1e5, 2e5, -50)], [(1e5, 2e5, burst_db)]
    assert spans(tracks_of([weak] * 6 + [strong] * 5 + [weak] * 6)) == [(0, 17), (6, 5)]


def test_brief_tones_in_a_passband_are_apart_from_the_band_that_follows_between_them():
    passband = (1e5, 4.8e5, -20)
    tones = [passband, (1.2e5, 1.22e5, -19), (1.8e5, 1.82e5, -19)]
    keyed = [passband, (1.2e5, 1.82e5, -17)]
    tracks = tracks_of([tones] + [keyed] * 6)
    assert sorted(spans(tracks)) == [(0, 1), (0, 1), (0, 7), (1, 6)]


def test_a_brief_tone_and_the_click_around_it_are_one_track():
    assert len(tracks_of([[(1e5, 2e5, -25), (1.49e5, 1.51e5, -20)], []])) == 1
