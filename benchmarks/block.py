# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer, alone and with the canceller, beside the stock FFT chain, on all cores."""

from __future__ import annotations

import argparse
import tempfile
import time
from typing import Any

import numpy as np
from gnuradio import blocks, fft, gr, sparsefft

from .markdown import print_headings, print_row
from .scenes import REFERENCE_SNR_DB, line_scene

STREAM_SAMPLES = 1 << 26
LINES = 10
ROUNDS = 15
# GNU Radio's default of 8,192 wakes the threads so often that it limits every chain.
BUFFER_SAMPLES = 1 << 16


def stock_chain(size: int) -> list[Any]:
    """The least that a dense detector does: it finds one bin in each chunk."""
    return [
        blocks.stream_to_vector(gr.sizeof_gr_complex, size),
        fft.fft_vcc(size, True, fft.window.blackmanharris(size)),
        blocks.complex_to_mag_squared(size),
        blocks.max_ff(size),
        blocks.null_sink(gr.sizeof_float),
    ]


def make_analyzer(size: int) -> Any:
    return sparsefft.analyzer_c(size, min_snr_db=REFERENCE_SNR_DB, backend="cpu")


def cancelling_chain(size: int) -> list[Any]:
    return [
        make_analyzer(size),
        sparsefft.canceller_c(),
        blocks.null_sink(gr.sizeof_gr_complex),
    ]


def samples_per_second(
    path: str, chain: list[Any], messages: Any = None, *, default_buffer: bool = False
) -> float:
    flowgraph = gr.top_block()
    source = blocks.file_source(gr.sizeof_gr_complex, path)
    if not default_buffer:
        source.set_min_output_buffer(BUFFER_SAMPLES)
    flowgraph.connect(source, *chain)
    if messages is not None:
        flowgraph.msg_connect(chain[0], "spectrum", messages, "store")
    start = time.perf_counter()
    flowgraph.run()
    return STREAM_SAMPLES / (time.perf_counter() - start)


def measure(log2_size: int) -> None:
    size = 1 << log2_size
    scene = line_scene(np.random.default_rng(log2_size), size, LINES)
    rates = []
    with tempfile.NamedTemporaryFile() as file:
        np.tile(scene.samples, STREAM_SAMPLES // size).tofile(file.name)
        for _ in range(ROUNDS):
            analyzer = make_analyzer(size)
            messages = blocks.message_debug()
            rates.append(
                [
                    samples_per_second(file.name, stock_chain(size)),
                    samples_per_second(file.name, [analyzer], messages),
                    samples_per_second(file.name, cancelling_chain(size)),
                    samples_per_second(file.name, [blocks.null_sink(gr.sizeof_gr_complex)]),
                    samples_per_second(file.name, [make_analyzer(size)], default_buffer=True),
                ]
            )
    scored = range(min(100, messages.num_messages()))
    spectra = [sparsefft.spectrum_from_message(messages.get_message(i)) for i in scored]
    recall = np.mean([scene.recall(spectrum.frequencies) for spectrum in spectra])
    stock, ours, cancelling, ceiling, by_default = np.median(rates, axis=0) / 1e6
    print_row(
        f"2^{log2_size}",
        f"{stock:.0f}",
        f"{ours:.0f}",
        f"{ours / stock:.2f}",
        f"{recall:.1%}",
        f"{cancelling:.0f}",
        f"{cancelling / stock:.2f}",
        f"{ceiling:.0f}",
        f"{by_default:.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark block", description=__doc__)
    parser.add_argument("--log2-sizes", type=int, nargs="+", default=[12, 16, 20])
    arguments = parser.parse_args()
    gr.logging().set_default_level(gr.log_levels.warn)

    print("Millions of samples a second, from a cached file.")
    print_headings(
        "N",
        "stock chain",
        "analyzer",
        "x stock",
        "recall",
        "with canceller",
        "x stock",
        "null sink",
        "analyzer, default buffer",
    )
    for log2_size in arguments.log2_sizes:
        measure(log2_size)


if __name__ == "__main__":
    main()
