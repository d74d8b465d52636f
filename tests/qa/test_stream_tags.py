# SPDX-License-Identifier: GPL-3.0-or-later
"""Tags that are stale, and the log of a stream whose rate changes."""

import json

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparsefft
from gnuradio.sparsefft.recordings import open_recording

from tests.support.recordings import LENGTH, LINES_HZ, RATE, two_lines

SAMPLES = two_lines(np.random.default_rng(1))


def run(block, tags, receiver, port):
    made = [
        gr.tag_utils.python_to_tag((offset, pmt.intern(key), pmt.from_double(value), pmt.PMT_F))
        for offset, key, value in tags
    ]
    top = gr.top_block()
    top.connect(blocks.vector_source_c(SAMPLES, False, 1, made), block)
    top.msg_connect(block, "spectrum", receiver, port)
    top.run()


@pytest.mark.parametrize("make", [sparsefft.analyzer_c, sparsefft.detector_c])
@pytest.mark.parametrize(
    ("given", "rate", "centre", "warnings"),
    [
        ({"sample_rate": RATE, "center_freq": 5e6, "use_stream_tags": False}, RATE, 5e6, 0),
        ({"sample_rate": RATE, "center_freq": 5e6}, 4 * RATE, 2e6, 1),
        # A retune by tag overrides nothing of the user's.
        ({"sample_rate": 4 * RATE, "center_freq": 1e6 + 0.01}, 4 * RATE, 2e6, 0),
        ({"sample_rate": 4 * RATE}, 4 * RATE, 2e6, 0),
    ],
)
def test_tags_override_with_one_warning_or_are_ignored(
    capfd, make, given, rate, centre, warnings
):
    tags = [(0, "rx_rate", 4 * RATE), (0, "rx_freq", 1e6), (20_000, "rx_freq", 2e6)]
    run(make(fft_size=8192, **given), tags, log := blocks.message_debug(), "store")
    last = sparsefft.spectrum_from_message(log.get_message(log.num_messages() - 1))
    assert last.frequencies[0] == pytest.approx(centre + LINES_HZ[0] * rate / RATE, abs=1)
    assert "".join(capfd.readouterr()).count("use_stream_tags") == warnings


def test_a_sigmf_log_gives_each_capture_its_rate(tmp_path):
    path = tmp_path / "a.sigmf-meta"
    analyzer = sparsefft.analyzer_c(LENGTH // 4, sample_rate=RATE)
    run(analyzer, [(LENGTH // 2, "rx_rate", RATE / 2)], sparsefft.logger(str(path)), "spectrum")
    assert json.loads(path.read_text())["global"]["core:extensions"][0]["name"] == "sparsefft"
    SAMPLES.tofile(path.with_suffix(".sigmf-data"))
    with open_recording(path) as recording:
        rates = [
            (one.start, recording.sample_rate * one.relative_rate) for one in recording.captures
        ]
    assert rates == [(0, RATE), (LENGTH // 2, RATE / 2)]


def test_a_log_of_several_rates_and_no_records_does_not_block_the_next_run(tmp_path):
    path = tmp_path / "a.sigmf-meta"
    for _ in range(2):
        analyzer = sparsefft.analyzer_c(LENGTH // 4, sample_rate=RATE, min_power_db=10)
        run(analyzer, [(LENGTH // 2, "rx_rate", RATE / 2)], sparsefft.logger(path), "spectrum")
        document = json.loads(path.read_text())
        assert (len(document["captures"]), document["annotations"]) == (2, [])
