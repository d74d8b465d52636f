# SPDX-License-Identifier: GPL-3.0-or-later
"""Made-up messages for the blocks that follow an analyzer, and what those send on."""

import numpy as np
import pmt
from gnuradio import blocks, gr, sparsefft

RATE = 1e6
SIZE = 1 << 16
CHUNK_SECONDS = SIZE / RATE


def spectrum(index, lines=(), bands=(), **changes):
    """The `index`th chunk's message. Lines are (Hz, dBFS), and bands (low, high, dBFS)."""
    frequencies, power_db = np.reshape(np.array(lines, float), (-1, 2)).T
    low, high, band_power_db = np.reshape(np.array(bands, float), (-1, 3)).T
    fields = {
        "start": pmt.from_uint64(index * SIZE),
        "fft_size": pmt.from_uint64(SIZE),
        "frame_size": pmt.from_uint64(4096),
        "sample_rate": RATE,
        "center_freq": 0.0,
        "noise_db": -60.0,
        "frequencies": frequencies,
        "amplitudes": (10 ** (power_db / 20)).astype(np.complex64),
        "power_db": power_db.astype(np.float32),
        "snr_db": (power_db + 60).astype(np.float32),
        "band_low": low,
        "band_high": high,
        "band_power_db": band_power_db.astype(np.float32),
    }
    message = pmt.make_dict()
    for key, value in (fields | changes).items():
        value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
        message = pmt.dict_add(message, pmt.intern(key), value)
    return message


def detections(*rows, **changes):
    """A message's `detections`, of rows (Hz, bandwidth, first sample, end, dBFS)."""
    frequency, bandwidth, start, end, power_db = np.array(rows, float).T
    zeros = ("drift", "frequency_error", "bandwidth_error", "drift_error", "time_error")
    columns = dict.fromkeys(zeros, np.zeros(len(rows))) | {
        "frequency": frequency,
        "bandwidth": bandwidth,
        "start": start.astype(np.int32),
        "end": end.astype(np.int32),
        "power_db": power_db,
        "snr_db": power_db + 60,
    }
    return pmt.to_pmt({key: np.ascontiguousarray(v) for key, v in (columns | changes).items()})


MALFORMED = [
    pmt.PMT_NIL,
    pmt.intern("spectrum"),
    pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(3, 0)),
    pmt.to_pmt({"start": 0}),
    spectrum(0, start=-1),
    spectrum(0, fft_size=pmt.from_uint64(2**62)),
    spectrum(0, frame_size=0),
    spectrum(0, sample_rate=0.0),
    spectrum(0, center_freq=float("nan")),
    spectrum(0, [(np.inf, 0)]),
    spectrum(0, [(0, 0)], power_db=np.zeros(2, np.float32)),
    spectrum(0, [(0, 0)], amplitudes="loud"),
    spectrum(0, bands=[(2, 1, 0)]),
    spectrum(0, rx_time=1.5),
    spectrum(0, detections=1.5),
    spectrum(0, detections=detections((0, -1, 0, SIZE, 0))),
    spectrum(0, detections=detections((0, 1, 5, 5, 0))),
    spectrum(0, detections=detections((0, 1, 0, SIZE + 1, 0))),
    spectrum(0, detections=detections((0, 1, 0, SIZE, 0), drift=np.zeros(2))),
]


class Store(blocks.message_debug):
    def values(self):
        return [pmt.to_python(self.get_message(index)) for index in range(self.num_messages())]


def attach(top, block, port):
    store = Store()
    top.msg_connect(block, port, store, "store")
    return store


def outputs_for(block, messages, *ports, to="spectrum"):
    """What a block sends for some spectrum messages, up to the end of their stream."""

    class Source(gr.sync_block):
        def __init__(self):
            super().__init__("messages", [np.float32], None)
            self.message_port_register_out(pmt.intern("out"))

        def work(self, input_items, output_items):
            for message in messages:
                self.message_port_pub(pmt.intern("out"), message)
            return -1

    top, source = gr.top_block(), Source()
    top.connect(blocks.vector_source_f([0]), source)
    top.msg_connect(source, "out", block, to)
    stores = [attach(top, block, port) for port in ports]
    top.run()
    return [store.values() for store in stores]


def source_of(samples, tags=(), repeat=False):
    make = blocks.vector_source_f if np.isrealobj(samples) else blocks.vector_source_c
    return make(samples, repeat, 1, list(tags))


def analyzer_of(samples, size, **options):
    make = sparsefft.analyzer_f if np.isrealobj(samples) else sparsefft.analyzer_c
    return make(size, **{"sample_rate": RATE, "random_seed": 1} | options)


def tracks_in(samples, size, tracker=None, **options):
    """The `ended` events of a whole flowgraph, in the order of their ids."""
    top, analyzer = gr.top_block(), analyzer_of(samples, size, **options)
    tracker = tracker or sparsefft.tracker()
    top.connect(source_of(samples), analyzer)
    for port in ("spectrum", "end"):
        top.msg_connect(analyzer, port, tracker, port)
    events = attach(top, tracker, "events")
    top.run()
    return ended(events.values())


def ended(events):
    """Also checks that each id appears once, and later ends once."""
    for track_id in {event["id"] for event in events}:
        assert [e["event"] for e in events if e["id"] == track_id] == ["appeared", "ended"]
    return sorted((e for e in events if e["event"] == "ended"), key=lambda event: event["id"])


def sweep(count, start_hz, drift, rate=RATE):
    seconds = np.arange(count) / rate
    return np.exp(2j * np.pi * (start_hz + drift / 2 * seconds) * seconds)


def through(block, samples, size, tags=(), outputs=1, **options):
    """The sinks behind an analyzer and a block that takes its stream."""
    top = gr.top_block()
    make_sink = blocks.vector_sink_f if np.isrealobj(samples) else blocks.vector_sink_c
    sinks = [make_sink() for _ in range(outputs)]
    top.connect(source_of(samples, tags), analyzer_of(samples, size, **options), block)
    for output, sink in enumerate(sinks):
        top.connect((block, output), sink)
    top.run()
    return sinks


def cancelled(samples, size, canceller=None, tags=(), **options):
    make = sparsefft.canceller_f if np.isrealobj(samples) else sparsefft.canceller_c
    return np.array(through(canceller or make(), samples, size, tags, **options)[0].data())


def level_db(samples):
    return 10 * np.log10(np.mean(np.abs(samples) ** 2) + 1e-30)
