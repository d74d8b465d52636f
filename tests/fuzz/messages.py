# SPDX-License-Identifier: GPL-3.0-or-later
"""The target for the blocks' tags and messages, which it takes written as JSON."""

import json

import numpy as np
import pmt
from gnuradio import blocks, gr, sparsefft

from benchmarks.scenes import tones
from tests.support.commands import strict_json
from tests.support.flowgraph import make_tag

SAMPLES = tones(256, 0.1, 0.5).astype(np.complex64)
SIZE = 64


def to_pmt(value, key=""):
    if isinstance(value, dict):
        message = pmt.make_dict()
        for name, item in value.items():
            message = pmt.dict_add(message, pmt.intern(ascii(name)[1:-1]), to_pmt(item, name))
        return message
    if isinstance(value, list):
        if key == "rx_time" or not all(isinstance(item, float) for item in value):
            return pmt.make_tuple(*map(to_pmt, value[:8]))
        with np.errstate(over="ignore"):
            return pmt.to_pmt(np.array(value, np.complex64 if key == "amplitudes" else float))
    if type(value) is int:
        return pmt.from_uint64(value % 2**64) if value >= 0 else pmt.from_long(value % -(2**63))
    return pmt.to_pmt(ascii(value)[1:-1] if isinstance(value, str) else value)


class Sender(gr.sync_block):
    def __init__(self, messages):
        super().__init__("sender", [np.complex64], None)
        self.messages = messages
        self.message_port_register_out(pmt.intern("out"))

    def work(self, input_items, output_items):
        for message in self.messages:
            self.message_port_pub(pmt.intern("out"), message)
        return -1


def try_messages(content, folder):
    """Each item goes to every reader. Returns whether anything was logged."""
    try:
        items = json.loads(content)
        messages = [to_pmt(item) for item in items[:3]]
    except (ValueError, TypeError, RecursionError):
        return False
    tags = []
    for index, (item, message) in enumerate(zip(items, messages, strict=False)):
        tags.append(make_tag(index * SIZE, "sparse_fft", message))
        for key in ("rx_time", "rx_freq", "rx_rate"):
            if isinstance(item, dict) and key in item:
                tags.append(make_tag(index * SIZE, key, to_pmt(item[key], key)))

    top, sender = gr.top_block(), Sender(messages)
    source = blocks.vector_source_c(SAMPLES, False, 1, tags)
    top.connect(blocks.vector_source_c([0]), sender)
    analyzer = sparsefft.analyzer_c(SIZE, backend="cpu", max_devices=1)
    sinks = [blocks.vector_sink_c() for _ in range(2)]
    top.connect(source, sparsefft.burst_tagger_c(), sparsefft.canceller_c(), sinks[0])
    top.connect(source, analyzer, sinks[1])
    top.msg_connect(sender, "out", analyzer, "freq")
    logs = [folder / "log.jsonl", folder / "log.sigmf-meta"]
    tracker = sparsefft.tracker()
    for block in (tracker, sparsefft.follower()):
        top.msg_connect(sender, "out", block, "spectrum")
    for logger in (sparsefft.logger(log, overwrite=True) for log in logs):
        top.msg_connect(tracker, "events", logger, "events")
        for port in ("spectrum", "events"):
            top.msg_connect(sender, "out", logger, port)
    top.run()

    assert [len(sink.data()) for sink in sinks] == [len(SAMPLES)] * 2
    assert np.array_equal(sinks[1].data(), SAMPLES)
    records = [strict_json(line) for line in logs[0].read_text().splitlines()]
    starts = [
        one["core:sample_start"] for one in strict_json(logs[1].read_text())["annotations"]
    ]
    assert starts == sorted(starts)
    return bool(records)


def message_seeds():
    spectrum = {
        "fft_size": SIZE,
        "frame_size": SIZE,
        "sample_rate": 1e3,
        "center_freq": 1e6,
        "noise_db": -60.0,
        "frequencies": [1e6 + 100, 1e6 - 300],
        "amplitudes": [0.5, 0.1],
        "power_db": [-6.0, -20.0],
        "snr_db": [54.0, 40.0],
        "band_low": [1e6 + 200],
        "band_high": [1e6 + 400],
        "band_power_db": [-30.0],
        "rx_time": [1_706_702_400, 0.5],
    }
    numbers = "start duration frequency drift bandwidth power_db low high utc_seconds"
    event = dict.fromkeys([*numbers.split(), "sample_rate", "center_freq"], 1.0)
    event |= {"id": 0, "event": "ended", "sample_start": 0, "sample_count": 1}
    tuning = {"freq": 1e6, "rx_freq": 1e6, "rx_rate": 1e3, "rx_time": [5, 0.5]}
    errors = "drift frequency_error bandwidth_error drift_error time_error start"
    columns = {key: [0.0, 1.0] for key in errors.split()}
    columns |= {"frequency": [1e6 + 100, 1e6 + 300], "bandwidth": [0.0, 200.0]}
    columns |= {"end": [64.0, 40.0], "power_db": [-6.0, -30.0], "snr_db": [54.0, 30.0]}
    spectra = [spectrum | {"start": index * SIZE} for index in range(3)]
    spectra[1]["detections"] = columns
    return [json.dumps(items).encode() for items in (spectra, [event, tuning, spectra[0]])]
