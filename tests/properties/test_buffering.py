# SPDX-License-Identifier: GPL-3.0-or-later
"""What the blocks put out does not depend on how work() is called."""

from dataclasses import dataclass

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, sparsefft

from benchmarks.scenes import noise, tones
from tests.support.flowgraph import Dribble, make_tag, time_tag
from tests.support.messages import RATE, analyzer_of, attach, source_of


@dataclass
class Stream:
    samples: np.ndarray
    tags: list
    size: int
    options: dict


def random_stream(rng, real):
    size = int(np.exp(rng.uniform(np.log(200), np.log(40_000))))
    overlap = int(size * rng.choice([0, 0, rng.uniform(0, 0.9)]))
    length = int(size * rng.uniform(6, 9))
    samples = tones(length, rng.uniform(0.05, 0.2), 1) + noise(rng, length, -30)
    burst = samples[rng.integers(size) :][: 3 * size]
    burst += tones(len(burst), rng.uniform(0.3, 0.45), 0.5)

    # On and beside the ends of chunks and of GNU Radio's buffers.
    edges = [0, length, size, size - overlap, 2 * size - overlap, 4096, 8191, 8192]
    places = np.unique(np.clip(np.add.outer(edges, [-1, 0, 1]), 0, length - 1))
    tags = [make_tag(int(place), "mark", int(place)) for place in places]
    tags.append(time_tag(0, 1000, 0.5))
    for place in map(int, [rng.choice(places), rng.integers(4 * size, length)]):
        kinds = [
            [make_tag(place, "rx_freq", 1.0 + place)],
            [make_tag(place, "rx_rate", RATE + 1 + place)],
            [make_tag(place, "rx_freq", 0.0), make_tag(place, "rx_rate", RATE)],
            [time_tag(place, 2000 + place, 0.25)],
        ]
        tags += kinds[rng.integers(len(kinds))]
    # A repeated frequency changes nothing, wherever it falls.
    tags.append(make_tag(int(rng.integers(size, 2 * size)), "rx_freq", 0.0))
    options = {
        "chunk_overlap": overlap,
        "algorithm": rng.choice(["sublinear", "pruned", "dense"]),
        "backend": "cpu",
    }
    samples = samples.real.astype(np.float32) if real else samples.astype(np.complex64)
    return Stream(samples, tags, size, options)


def outputs(stream, followers, rng=None, has_output=True):
    """The messages, samples and tags. With `rng`, of a flowgraph that moves in fits."""
    top, dtype = gr.top_block(), stream.samples.dtype
    analyzer = analyzer_of(stream.samples, stream.size, **stream.options)
    sink = blocks.vector_sink_f() if dtype == np.float32 else blocks.vector_sink_c()
    chain = [source_of(stream.samples, stream.tags)]
    for block in [analyzer, *followers, sink] if has_output else [analyzer]:
        if rng and rng.random() < 0.7:
            tagged = [tag.offset + rng.integers(2) for tag in stream.tags]
            anywhere = rng.integers(len(stream.samples), size=30)
            chain.append(Dribble(dtype.type, [*tagged, *anywhere]))
        chain.append(block)
    # A vector source with tags gives all its samples at once, or none.
    for block in chain[1:-1] if rng else []:
        if rng.random() < 0.5:
            block.set_max_noutput_items(int(stream.size ** rng.uniform(0.6, 1.1)))
        if rng.random() < 0.5:
            block.set_max_output_buffer(1024 << int(rng.integers(3)))
    top.connect(*chain)
    stores = [attach(top, analyzer, port) for port in ("spectrum", "end")]
    top.run()

    messages = [
        [pmt.serialize_str(store.get_message(index)) for index in range(store.num_messages())]
        for store in stores
    ]
    tags = sorted(
        (tag.offset, str(tag.key), pmt.serialize_str(tag.value)) for tag in sink.tags()
    )
    return messages, np.array(sink.data(), dtype), tags


@pytest.mark.parametrize("seed", range(12))
def test_the_analyzer_gives_the_same_bits(seed):
    rng = np.random.default_rng(seed)
    stream = random_stream(rng, real=seed % 3 == 0)
    messages, _, tags = outputs(stream, [])
    assert len(messages[0]) >= 3
    assert [value for _, key, value in tags if key == "sparse_fft"] == messages[0]
    assert len(tags) == len(stream.tags) + len(messages[0])

    fitful_messages, fitful_samples, fitful_tags = outputs(stream, [], rng)
    assert fitful_messages == messages
    assert np.array_equal(fitful_samples, stream.samples)
    assert fitful_tags == tags
    assert outputs(stream, [], rng, has_output=False)[0] == messages


@pytest.mark.parametrize("seed", range(12))
def test_the_canceller_gives_the_same_bits(seed):
    rng = np.random.default_rng([1, seed])
    real = seed % 3 == 0
    stream = random_stream(rng, real)
    make = sparsefft.canceller_f if real else sparsefft.canceller_c
    _, samples, tags = outputs(stream, [make()])
    assert np.std(samples) < 0.8 * np.std(stream.samples)

    _, fitful_samples, fitful_tags = outputs(stream, [make()], rng)
    assert np.array_equal(fitful_samples, samples)
    assert fitful_tags == tags


@pytest.mark.parametrize("seed", range(12))
def test_the_burst_tagger_marks_the_same_samples(seed):
    rng = np.random.default_rng([2, seed])
    stream = random_stream(rng, real=False)
    options = {"hold_seconds": 0, "hold_chunks": seed % 3}
    _, _, tags = outputs(stream, [sparsefft.burst_tagger_c(**options)])
    keys = [key for _, key, _ in tags]
    assert keys.count("new_burst") == keys.count("gone_burst") >= 2

    _, samples, fitful_tags = outputs(stream, [sparsefft.burst_tagger_c(**options)], rng)
    assert np.array_equal(samples, stream.samples)
    assert fitful_tags == tags


@pytest.mark.parametrize("make", [sparsefft.canceller_c, sparsefft.burst_tagger_c])
def test_the_roomy_buffers_outlast_a_restart_and_so_does_a_users_limit(make):
    top, chain = gr.top_block(), [sparsefft.analyzer_c(1 << 16), make(), make()]
    chain[2].set_max_output_buffer(2048)
    top.connect(blocks.vector_source_c([0]), *chain, blocks.null_sink(gr.sizeof_gr_complex))
    for _ in range(2):
        top.run()
        assert [block.max_output_buffer(0) for block in chain] == [1 << 17, 1 << 17, 2048]
