# SPDX-License-Identifier: GPL-3.0-or-later
"""gr_sparsefft analyze"""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack, closing
from itertools import chain

from ..recordings import FORMATS, open_recording
from ..recordings.scan import NO_SPECTRUM, Scan
from ..recordings.settings import Settings, make_selection
from .messages import WrongCall, tell
from .options import add_engine_flags, config_from
from .outputs import Outputs, add_output_flags, expand_paths
from .progress import Progress
from .quantities import decibels, hertz, hertz_range, number, numbers, plain, seconds
from .stopping import stopped_by_signals

SUMMARY = "list the signals in a recording"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="SigMF, WAV or raw samples; - is standard input"
    )
    add = parser.add_argument_group(
        "input",
        "A flag wins over the metadata, and the metadata over the file's name. "
        "Numbers may be written as 2.4M, 2.4e6, 433.92MHz or 2^20, and times as 1.5, 150ms "
        "or 1:30.",
    ).add_argument
    add("--format", choices=FORMATS, type=str.lower, help="the samples' type")
    add("--sample-rate", type=hertz, metavar="HZ", help="without one, times are in samples")
    add("--center-freq", type=hertz, metavar="HZ", help="added to frequencies")
    add(
        "--channel",
        type=numbers,
        metavar="N[,N]",
        help="one channel, counted from 0, or two real ones as I and Q",
    )
    add("--conjugate", action="store_true", help="invert Q, which mirrors the spectrum")
    add(
        "--ppm",
        type=plain,
        default=0,
        help="the oscillator's error: the true centre and rate are 1 + PPM / 1e6 times the "
        "stated ones",
    )
    add("--start", type=seconds, default=0, metavar="TIME", help="skip this much")
    add("--duration", type=seconds, metavar="TIME", help="stop after this much")

    add = parser.add_argument_group("analysis").add_argument
    add(
        "--fft-size",
        type=number,
        metavar="N",
        help="samples in a chunk (default: to suit the file)",
    )
    add("--resolution", type=hertz, metavar="HZ", help="in place of --fft-size")
    add(
        "--hold",
        type=seconds,
        metavar="TIME",
        help="the longest silence within one signal (default: follows from the signal)",
    )

    add = parser.add_argument_group(
        "selection",
        "Ranges are in real Hz, the centre frequency included, and can be repeated.",
    ).add_argument
    add("--min-power-db", type=decibels, metavar="DB", help="leave out what is weaker, in dBFS")
    add("--ignore-dc", action="store_true", help="leave out the spike in the band's middle")
    ranges = {"--search-range": "list only", "--ignore-range": "leave out"}
    for flag, effect in ranges.items():
        add(
            flag,
            type=hertz_range,
            action="append",
            metavar="LOW:HIGH",
            help=f"{effect} what lies here",
        )
    add_output_flags(parser)
    add_engine_flags(parser, min_burst="to suit the file")


def run(arguments: argparse.Namespace) -> None:
    if arguments.file is None:
        # In `analyze --sigmf FILE`, the flag has taken the recording for its own value.
        takers = [name for name in ("sigmf", "channels") if getattr(arguments, name)]
        if len(takers) != 1:
            raise WrongCall("FILE is required (see gr_sparsefft analyze --help)")
        arguments.file = getattr(arguments, takers[0])
        setattr(arguments, takers[0], "")
    expand_paths(arguments)
    config = config_from(arguments)
    settings = Settings(
        arguments.fft_size,
        arguments.resolution,
        arguments.start,
        arguments.duration,
        arguments.hold,
        None if arguments.min_burst is None else config.min_burst,
        make_selection(
            search_ranges=arguments.search_range or (),
            ignore_ranges=arguments.ignore_range or (),
            ignore_dc=arguments.ignore_dc,
            min_power_db=arguments.min_power_db,
        ),
        requires_snr=arguments.min_snr_db is not None,
    )
    with ExitStack() as stack:
        recording = stack.enter_context(
            open_recording(
                arguments.file,
                format=arguments.format,
                sample_rate=arguments.sample_rate,
                center_freq=arguments.center_freq,
                channel=arguments.channel,
                conjugate=arguments.conjugate,
                ppm=arguments.ppm,
                enable_double_precision=config.enable_double_precision,
            )
        )
        outputs = Outputs(arguments, recording)
        if arguments.hold is not None and not outputs.needs_signals:
            raise WrongCall("--hold is for signals, and only chunks are asked for")
        progress = stack.enter_context(closing(Progress()))
        scan = Scan(
            recording,
            config,
            settings,
            progress.warn,
            lists_signals=outputs.needs_signals,
            lists_chunks=outputs.needs_chunks,
            draws=arguments.plot is not None,
        )
        stack.enter_context(stopped_by_signals(scan.stop))
        try:
            scan.begin()
        except ValueError:
            if not scan.is_stopped:
                raise
        else:
            if arguments.spectrum is not None and not scan.measures_spectrum:
                raise WrongCall(f"--spectrum: {NO_SPECTRUM}")
            tell("note", recording.describe())
            with outputs.completed(scan):
                _follow(scan, outputs, progress, config.sparsity)
            if scan.is_cut_short:
                raise RuntimeError(f"the scan of {recording.name} is incomplete")


def _follow(scan: Scan, outputs: Outputs, progress: Progress, sparsity: int) -> None:
    # Rows that scroll by would break up the bar, and show the progress themselves.
    if not (outputs.prints_as_it_goes and sys.stdout.isatty()):
        progress.begin(scan.length)
    steps = scan.steps()
    for first in steps:
        if scan.coverage.chunks or first.spectra or first.signals:
            break
        progress.advance(first.samples, 0)
    else:
        return
    outputs.begin(scan, sparsity)
    for step in chain([first], steps):
        outputs.write(scan, step, progress.warn)
        progress.advance(step.samples, outputs.signal_count)
    progress.close()
    outputs.end(scan)
