# SPDX-License-Identifier: GPL-3.0-or-later
"""The sweeper, on made-up messages, and on GNU Radio's Soapy source with a mock driver."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pmt
import pytest
from gnuradio import gr, soapy, sparsefft

from tests.support.flowgraph import Flowgraph, wait_until
from tests.support.messages import CHUNK_SECONDS, RATE, attach, outputs_for, spectrum


def commands_for(centers, ranges, **options):
    messages = [spectrum(index, center_freq=float(hz)) for index, hz in enumerate(centers)]
    (commands,) = outputs_for(sparsefft.sweeper(ranges, **options), messages, "cmd")
    return [command["freq"] for command in commands]


def test_the_ranges_are_covered_in_turn_with_the_overlap():
    ranges = [(10e6, 12e6), (50e6, 50.1e6)]
    stops = [10.25e6, 10.75e6, 11.25e6, 11.75e6, 50.05e6, 10.25e6]
    assert commands_for([0, *stops[:-1]], ranges, dwell_seconds=0, overlap=0.5) == stops


def test_the_dwell_counts_only_chunks_of_the_new_tuning():
    def commands(late, there):
        centers = [0] * late + [10.5e6 + 30] * there
        dwell = 2.5 * CHUNK_SECONDS
        return commands_for(centers, [(10e6, 12e6)], dwell_seconds=dwell, overlap=0)

    assert commands(late=9, there=2) == [10.5e6]
    assert commands(late=9, there=3) == [10.5e6, 11.5e6]


def test_a_range_within_one_tuning_is_tuned_to_once():
    assert commands_for([0] + [5e6] * 9, [(4.9e6, 5.1e6)], dwell_seconds=0) == [5e6]


def test_a_tuning_that_never_shows_is_passed_with_one_warning(capfd):
    assert commands_for([0] * 200, [(10e6, 12e6)], overlap=0) == [10.5e6, 11.5e6, 10.5e6]
    assert "".join(capfd.readouterr()).count("connect freq to the detector") == 1


def test_a_freq_message_says_how_much_to_leave_out(capfd):
    analyzer = sparsefft.analyzer_c(1024, sample_rate=RATE)
    graph = Flowgraph(analyzer, np.ones(8192, np.complex64))
    for settle_seconds in (-1.0, "long", 3000 / RATE):
        message = pmt.to_pmt({"freq": 5e6, "settle_seconds": settle_seconds})
        analyzer._post(pmt.intern("freq"), message)
    assert graph.finished().starts() == [3000 + 1024 * index for index in range(5)]
    assert "".join(capfd.readouterr()).count("ignored a message: settle_seconds") == 2


@pytest.fixture(scope="session")
def mock_driver():
    path = Path(os.environ["SPARSEFFT_BUILD_DIR"]) / "tests/libsparsefft-mock-soapy.so"
    if not path.exists():
        pytest.skip("the mock driver is built only where SoapySDR's headers are")
    return ctypes.CDLL(str(path))


@pytest.mark.parametrize(("settle_seconds", "has_ghosts"), [(0.8, False), (0, True)])
def test_a_swept_soapy_source_shows_each_carrier_where_it_is(
    mock_driver, settle_seconds, has_ghosts
):
    rate, carriers = 100e3, np.array([433.012e6, 433.071e6, 433.139e6, 433.207e6])
    arguments = f"lag=0.15,carriers={';'.join(map(str, carriers))}"
    source = soapy.source("driver=sparsefft_mock", "fc32", 1, arguments, "", [""], [""])
    source.set_sample_rate(0, rate)
    source.set_frequency(0, 400e6)
    detector = sparsefft.detector_c(rate, 400e6, random_seed=1)
    sweeper = sparsefft.sweeper(
        [(433e6, 433.225e6)], dwell_seconds=0.4, settle_seconds=settle_seconds
    )
    top = gr.top_block()
    top.connect(source, detector)
    top.msg_connect(detector, "spectrum", sweeper, "spectrum")
    top.msg_connect(sweeper, "cmd", source, "cmd")
    top.msg_connect(sweeper, "freq", detector, "freq")
    events = attach(top, detector, "events")

    def nearness():
        seen = np.array([event["frequency"] for event in events.values()])
        return np.abs(seen[:, None] - carriers) < 50

    top.start()
    try:
        wait_until(lambda: sweeper.sweeps() == 1 and detector.center_freq() == 433.0375e6)
        wait_until(lambda: source.get_frequency(0) == 433.0375e6)
        # The last tuning's rows follow the retune, and would be lost by stopping first.
        wait_until(lambda: nearness().any(axis=0).all())
    finally:
        top.stop()
        top.wait()

    assert (not nearness().any(axis=1).all()) == has_ghosts
