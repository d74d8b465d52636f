# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists and draws the transmissions in a made-up capture, and then races FFTW on lines."""

from __future__ import annotations

import argparse
import csv
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, sparsefft

from .busy_scene import SAMPLE_RATE, busy_scene
from .capture import Box
from .scenes import REFERENCE_SNR_DB, Scene, line_scene
from .timing import race

CENTER_FREQ = 433.92e6
LINES = 10


def list_transmissions(plot: Path) -> None:
    """The capture and the list are left beside the plot."""
    scene = busy_scene(np.random.default_rng(3))
    capture, table = plot.with_suffix(".cs16"), plot.with_suffix(".csv")
    np.rint(32768 * scene.samples.view(np.float32)).astype("<i2").tofile(capture)
    command = ["gr_sparsefft", "analyze", str(capture), "--max-signals", "0"]
    command += [
        "--sample-rate",
        f"{SAMPLE_RATE / 1e6:g}M",
        "--center-freq",
        f"{CENTER_FREQ / 1e6:g}M",
    ]
    command += ["--csv", str(table), "--plot", str(plot)]
    print(f"\n$ {shlex.join(command)}", flush=True)
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)

    rows = [
        Box(*(float(row[name] or "nan") for name in Box._fields))
        for row in csv.DictReader(table.read_text().splitlines())
        if not row["artefact"]
    ]
    right = scene.right_rows(
        row._replace(frequency=row.frequency - CENTER_FREQ) for row in rows
    )
    print(
        f"\n{right} of the {len(scene.sent)} transmissions that were sent have their row, "
        f"and {len(rows) - right} row(s) are wrong. The picture is {plot}"
    )


def find_lines(scene: Scene) -> None:
    analyzer = sparsefft.analyzer_c(
        len(scene.samples), sample_rate=SAMPLE_RATE, min_snr_db=REFERENCE_SNR_DB
    )
    messages = blocks.message_debug()
    flowgraph = gr.top_block()
    flowgraph.connect(blocks.vector_source_c(scene.samples), analyzer)
    flowgraph.msg_connect(analyzer, "spectrum", messages, "store")
    flowgraph.run()
    found = sparsefft.spectrum_from_message(messages.get_message(0)).frequencies / SAMPLE_RATE
    print(
        f"\nLines that last need few samples. A flowgraph with {LINES} of them in noise: "
        f"{scene.recall(found):.0%} of the lines found, {scene.invented(found)} invented."
    )


def print_speed(scene: Scene) -> None:
    print("Timing against FFTW, whose first plan takes up to half a minute...", flush=True)
    engine = sparsefft.MultiGPUSparseFFT(
        min_snr_db=REFERENCE_SNR_DB, backend="cpu", max_devices=1
    )
    timings = race(scene, {"sparse": engine})
    dense_s, sparse_s = timings["FFTW"].seconds, timings["sparse"].seconds
    share = engine.sparse_fft(scene.samples).samples_read / len(scene.samples)
    print(
        f"{len(scene.samples):,} samples on one core: FFTW {1e3 * dense_s:.2f} ms, "
        f"sparse FFT {1e3 * sparse_s:.2f} ms, reading {share:.1%} of them. "
        f"That is {dense_s / sparse_s:.1f} times as fast."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument(
        "--log2-size", type=int, choices=range(14, 25), default=22, help="of the race's samples"
    )
    parser.add_argument("--plot", type=Path, required=True, metavar="FILE")
    arguments = parser.parse_args()

    list_transmissions(arguments.plot)
    scene = line_scene(np.random.default_rng(2), 1 << arguments.log2_size, LINES)
    find_lines(scene)
    print_speed(scene)


if __name__ == "__main__":
    main()
