# SPDX-License-Identifier: GPL-3.0-or-later
"""Tags, setters, messages and restarts while a stream runs."""

import numpy as np
import pmt
import pytest
from gnuradio import sparsefft

from benchmarks.scenes import tones
from tests.support.flowgraph import Flowgraph, make_tag, time_tag

SIZE, RATE = 1000, 1e5
SAMPLES = tones(5000, [0.25, -0.1], [1, 0.5]).astype(np.complex64)
UNBROKEN, BROKEN = [0, 1000, 2000, 3000, 4000], [0, 1500, 2500, 3500]


def make_analyzer(**options):
    return sparsefft.analyzer_c(SIZE, sample_rate=RATE, center_freq=1e6, **options)


@pytest.mark.parametrize("output", [True, False])
@pytest.mark.parametrize(
    ("tags", "starts", "last_hz"),
    [
        ([make_tag(1500, "rx_freq", 2e6)], BROKEN, 2_025_000),
        ([make_tag(1500, "rx_rate", 2e5)], BROKEN, 1_050_000),
        ([make_tag(1500, "rx_freq", 1e6)], UNBROKEN, 1_025_000),
        ([make_tag(1500, "rx_freq", 1e6), make_tag(1500, "rx_rate", RATE)], BROKEN, 1_025_000),
        ([time_tag(0, 5, 0.0), time_tag(1500, 5, 0.015)], UNBROKEN, 1_025_000),
        ([time_tag(0, 5, 0.0), time_tag(1500, 5, 0.01501)], BROKEN, 1_025_000),
        (
            [make_tag(1500, "rx_rate", -1.0), make_tag(1600, "rx_time", "noon")],
            UNBROKEN,
            1_025_000,
        ),
    ],
    ids=["retune", "new rate", "same freq", "overflow", "on time", "late", "nonsense"],
)
def test_chunks_start_anew_at_a_break(tags, starts, last_hz, output):
    graph = Flowgraph(make_analyzer(), SAMPLES, tags, output).finished()
    assert graph.starts() == starts
    assert graph.spectra()[0].frequencies[0] == pytest.approx(1_025_000, abs=0.1)
    assert graph.spectra()[-1].frequencies[0] == pytest.approx(last_hz, abs=0.1)


@pytest.mark.parametrize("output", [True, False])
@pytest.mark.parametrize(
    ("tags", "starts"),
    [
        ([make_tag(1500, "rx_freq", 2e6)], [0, 2700, 3700]),
        ([make_tag(1500, "rx_rate", RATE / 2)], [0, 2100, 3100]),
        ([make_tag(1500, "rx_freq", 2e6), make_tag(2000, "rx_freq", 3e6)], [0, 3200]),
        ([make_tag(0, "rx_freq", 2e6)], UNBROKEN),
        ([time_tag(0, 5, 0.0), time_tag(1500, 6, 0.0)], BROKEN),
    ],
    ids=["retune", "new rate", "while settling", "first sample", "gap"],
)
def test_no_chunk_holds_the_samples_that_settle_after_a_retune(tags, starts, output):
    graph = Flowgraph(make_analyzer(settle_seconds=0.012), SAMPLES, tags, output).finished()
    assert graph.starts() == starts
    assert np.array_equal(graph.sink.data(), SAMPLES if output else [])


def test_ppm_corrects_the_results_and_the_ranges_but_not_the_tags_or_the_clock():
    true_hz = 2_025_000 * 1.001
    analyzer = make_analyzer(ppm=1000, search_ranges=[(true_hz - 200, true_hz + 200)])
    tags = [make_tag(0, "rx_freq", 2e6), time_tag(0, 5, 0.0), time_tag(4500, 5, 0.045)]
    graph = Flowgraph(analyzer, SAMPLES, tags).finished()
    assert graph.starts() == UNBROKEN
    for spectrum in graph.spectra():
        assert spectrum.frequencies == pytest.approx([true_hz], abs=0.1)
        assert spectrum.sample_rate == pytest.approx(RATE * 1.001)
    assert analyzer.center_freq() == 2e6


def test_each_chunk_has_its_time_once_the_source_has_sent_one():
    graph = Flowgraph(make_analyzer(), SAMPLES, [time_tag(1500, 2**40, 0.99)]).finished()
    times = [spectrum.rx_time for spectrum in graph.spectra()]
    assert times[:2] == [None, None]
    assert times[2] == (2**40, pytest.approx(0.995))
    assert times[3] == (2**40 + 1, pytest.approx(0.005))


def test_setters_and_messages_act_on_a_running_stream():
    analyzer = make_analyzer()
    with Flowgraph(analyzer, SAMPLES, rate=RATE) as graph:
        graph.wait_for(lambda spectrum: len(spectrum.frequencies) == 2)
        analyzer.set_sparsity(1)
        assert graph.wait_for(lambda s: len(s.frequencies) == 1).estimated_sparsity == 2
        assert set(np.diff(graph.starts())) == {SIZE}

        analyzer.set_ppm(40)
        graph.wait_for(lambda spectrum: round(spectrum.frequencies[0]) == 1_025_041)
        analyzer.set_center_freq(0)
        analyzer.set_ppm(0)
        graph.wait_for(lambda spectrum: round(spectrum.frequencies[0]) == 25_000)
        analyzer.set_sample_rate(4)
        graph.wait_for(lambda spectrum: round(spectrum.frequencies[0]) == 1)
        for message in (pmt.intern("nonsense"), pmt.cons(pmt.intern("freq"), pmt.to_pmt(9.0))):
            analyzer._post(pmt.intern("freq"), message)
        graph.wait_for(lambda spectrum: round(spectrum.frequencies[0]) == 10)
    assert analyzer.center_freq() == 9


def test_min_snr_db_changes_the_plan_of_a_running_stream():
    analyzer = sparsefft.analyzer_c(1 << 16, min_snr_db=-10)
    with Flowgraph(analyzer, SAMPLES, output=False, rate=1e7) as graph:
        graph.wait_for(lambda spectrum: spectrum.min_snr_db > -25)
        analyzer.set_min_snr_db(-25)
        graph.wait_for(lambda spectrum: spectrum.min_snr_db <= -25)
    assert set(np.diff(graph.starts())) == {1 << 16}


@pytest.mark.parametrize("output", [True, False])
def test_a_stream_goes_on_after_unlock_and_after_a_restart(output):
    graph = Flowgraph(make_analyzer(), SAMPLES, output=output, rate=RATE)
    for _ in range(2):
        with graph:
            graph.wait_for(lambda spectrum: True)
            graph.lock()
            graph.unlock()
            graph.wait_for(lambda spectrum: True)
    assert min(np.diff(graph.starts())) >= SIZE
    # A chunk across a gap would show a jump of phase as a band.
    assert all(len(s.frequencies) == 2 and len(s.band_low) == 0 for s in graph.spectra())
