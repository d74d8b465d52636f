# SPDX-License-Identifier: GPL-3.0-or-later
"""Where `analyze` writes. No file is touched before there is a result to put in it."""

from __future__ import annotations

import argparse
import os
import signal as os_signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

from ..recordings import Recording
from ..recordings.annotations import Annotator
from ..recordings.channels import CHANNEL_DTYPE, channels_of
from ..recordings.cutouts import SignalReader
from ..recordings.files import is_same_file, require_writable
from ..recordings.passes import Step, Warn
from ..recordings.rows import (
    LISTED_SIGNALS,
    SPECTRUM_DTYPE,
    TRACK_DTYPE,
    Signal,
    Track,
    strongest,
)
from ..recordings.scan import Scan
from .chunk_table import ChunkTable
from .cutout_folder import CutoutFolder
from .messages import WrongCall, tell, text_of
from .quantities import number
from .records import Csv, JsonLines, NumberCsv
from .row_file import Rows, open_rows
from .signal_table import channel_table, limits, signal_table

_PLOT_ENDINGS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_NUMBER_COLUMNS = {
    "--tracks": ["id", *(TRACK_DTYPE.names or ())],
    "--spectrum": list(SPECTRUM_DTYPE.names or ()),
    "--channels": list(CHANNEL_DTYPE.names or ()),
}


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "output", "A PATH of - is standard output, in place of the table."
    )
    group.add_argument("--csv", metavar="PATH", help="write a row for each signal, as it ends")
    group.add_argument("--jsonl", metavar="PATH", help="write a JSON object for each chunk")
    group.add_argument(
        "--sigmf",
        nargs="?",
        const="",
        metavar="FILE",
        help="add annotations to a .sigmf-meta file (default: the one beside the samples)",
    )
    group.add_argument(
        "--extract", metavar="FOLDER", help="write each signal's own samples, as SigMF"
    )
    group.add_argument("--follow", action="store_true", help="--extract takes the drift out")
    group.add_argument(
        "--tracks", metavar="PATH", help="write each signal's frequency and power against time"
    )
    group.add_argument(
        "--spectrum", metavar="PATH", help="write the measured mean and maximum spectrum"
    )
    group.add_argument(
        "--channels",
        nargs="?",
        const="",
        metavar="PATH",
        help="which frequencies are in use, and how much (default: as the table)",
    )
    group.add_argument("--plot", metavar="FILE", help=f"draw it: {', '.join(_PLOT_ENDINGS)}")
    group.add_argument(
        "--max-signals",
        type=number,
        metavar="N",
        help=f"the table and the plot have the N strongest; 0: all (default: {LISTED_SIGNALS})",
    )
    group.add_argument(
        "--per-chunk", action="store_true", help="a table of each chunk's lines and bands"
    )


def expand_paths(arguments: argparse.Namespace) -> None:
    """A shell leaves the ~ of --csv=~/a.csv alone, and Path drops the / of a folder's name."""
    for flag in ("csv", "jsonl", "sigmf", "extract", "tracks", "spectrum", "channels", "plot"):
        if path := getattr(arguments, flag):
            if flag != "extract" and path.rpartition("/")[2] in ("", ".", ".."):
                raise ValueError(
                    f"{path} cannot be written: --{flag} needs a file, not a folder"
                )
            setattr(arguments, flag, os.path.expanduser(path))  # noqa: PTH111
    if arguments.plot is not None:
        arguments.plot = Path(arguments.plot)


class Outputs:
    def __init__(self, arguments: argparse.Namespace, recording: Recording) -> None:
        self._arguments = arguments
        self._recording = recording
        self._annotator = None
        if arguments.sigmf is not None:
            self._annotator = Annotator(
                recording, Path(arguments.sigmf) if arguments.sigmf else None
            )
        self._folder = None
        if arguments.extract is not None:
            self._folder = CutoutFolder(arguments.extract, recording, arguments.follow)
        given = {
            "--csv": arguments.csv,
            "--jsonl": arguments.jsonl,
            "--tracks": arguments.tracks,
            "--spectrum": arguments.spectrum,
            "--channels": arguments.channels or None,
        }
        self._paths = {flag: path for flag, path in given.items() if path is not None}
        self._has_table = "-" not in self._paths.values()
        self._lists_channels = arguments.channels == ""
        self._lists_signals = self._has_table and not (
            arguments.per_chunk or self._lists_channels
        )
        self._check_flags()
        self._check_paths()

        self._keeps_signals = arguments.channels is not None or bool(
            self._lists_signals or self._annotator or arguments.plot
        )
        self.needs_signals = bool(
            self._keeps_signals or self._folder or self._paths.keys() - {"--jsonl"}
        )
        self.needs_chunks = arguments.jsonl is not None or arguments.per_chunk
        self.signal_count = 0
        self._signals: list[Signal] = []
        self._tracks: dict[int, Track] = {}
        self._csv: Csv | None = None
        self._numbers: dict[str, NumberCsv] = {}
        self._chunk_writers: list[JsonLines | ChunkTable] = []
        self._files = ExitStack()
        self._failures: list[Exception] = []

    @property
    def prints_as_it_goes(self) -> bool:
        growing = [self._paths.get(flag) for flag in ("--csv", "--jsonl", "--tracks")]
        return self._arguments.per_chunk or "-" in growing

    def _check_flags(self) -> None:
        arguments = self._arguments
        printed = [flag for flag, path in self._paths.items() if path == "-"]
        printed += ["--channels"] * self._lists_channels + ["--per-chunk"] * arguments.per_chunk
        if len(printed) > 1:
            raise WrongCall(f"only one of {' and '.join(printed)} can have standard output")
        if arguments.follow and not self._folder:
            raise WrongCall("--follow is for --extract")
        if (most := arguments.max_signals) is not None:
            if not isinstance(most, int) or most < 0:
                raise WrongCall(f"--max-signals ({most}) must be a whole number, 0 or more")
            if not (self._lists_signals or arguments.plot):
                raise WrongCall("--max-signals is for the table of signals and for --plot")
        if arguments.plot:
            if arguments.plot.suffix.lower() not in _PLOT_ENDINGS:
                endings = ", ".join(_PLOT_ENDINGS)
                raise WrongCall(f"--plot ({arguments.plot}) must end in one of {endings}")
            if find_spec("matplotlib") is None:
                raise RuntimeError("--plot needs Matplotlib, which is not installed")

    def _check_paths(self) -> None:
        arguments, recording = self._arguments, self._recording
        given = self._paths | {"--plot": arguments.plot}
        paths = {flag: Path(path) for flag, path in given.items() if path not in (None, "-")}
        inputs = [recording.path or Path("/dev/stdin"), recording.layout.metadata_path]
        for flag, path in paths.items():
            if any(is_same_file(path, one) for one in inputs if one and one.is_file()):
                raise WrongCall(f"{flag} ({path}) would overwrite the recording")
            require_writable(path, is_replaced=flag == "--plot")
        if self._annotator:
            paths["--sigmf"] = self._annotator.path
        if self._folder:
            paths["--extract"] = self._folder.path
        for one, other in combinations(paths, 2):
            if is_same_file(paths[one], paths[other]) and not paths[one].is_char_device():
                raise WrongCall(f"{one} and {other} name the same file, {paths[one]}")

    @contextmanager
    def completed(self, scan: Scan) -> Iterator[None]:
        """An output that fails stops the scan, and raises once the others are complete."""
        self._stop_scan = scan.stop
        usual = os_signal.signal(os_signal.SIGPIPE, os_signal.SIG_IGN)
        try:
            with self._files:
                yield
        finally:
            os_signal.signal(os_signal.SIGPIPE, usual)
            # The files refer back to this, and that cycle would keep the engine's threads.
            del self._stop_scan
        # A closed pipe is not worth a message, and so must not hide another failure.
        self._failures.sort(key=lambda failure: isinstance(failure, BrokenPipeError))
        for failure in self._failures[1:]:
            if not isinstance(failure, BrokenPipeError):
                tell("error", text_of(failure))
        if self._failures:
            raise self._failures[0]

    def _fail(self, failure: Exception) -> None:
        self._failures.append(failure)
        self._stop_scan()

    def _opened(self, path: str) -> Rows:
        return self._files.enter_context(closing(open_rows(path, self._fail)))

    def begin(self, scan: Scan, sparsity: int) -> None:
        arguments = self._arguments
        if arguments.csv is not None:
            self._csv = Csv(self._opened(arguments.csv))
        if arguments.jsonl is not None:
            self._chunk_writers.append(JsonLines(self._opened(arguments.jsonl)))
        for flag, columns in _NUMBER_COLUMNS.items():
            if flag in self._paths:
                self._numbers[flag] = NumberCsv(self._opened(self._paths[flag]), columns)
        if self._folder:
            self._folder.begin()
        if self._has_table:
            self._table = self._opened("-")
        if arguments.per_chunk:
            table = ChunkTable(
                self._table, scan.chunk_coverage.fft_size, self._recording, sparsity
            )
            table.begin()
            self._chunk_writers.append(table)

    def write(self, scan: Scan, step: Step, warn: Warn) -> None:
        for writer in self._chunk_writers:
            for spectrum in step.spectra:
                writer.write(spectrum)
        recording, rate = self._recording, scan.coverage.sample_rate
        reader = SignalReader(lambda: nullcontext(recording), scan.parts, rate)
        for signal in step.signals:
            if self._csv:
                self._csv.write(signal)
            self._write_own_samples(reader, signal, step.tracks[signal.id], warn)
        self.signal_count += len(step.signals)
        if self._keeps_signals:
            self._signals += step.signals

    def _is_curved(self, signal: Signal, track: Track) -> bool:
        if not self._arguments.plot:
            return False
        from ..recordings.plot import moves

        return moves(signal, track)

    def _write_own_samples(
        self, reader: SignalReader, signal: Signal, track: Track, warn: Warn
    ) -> None:
        """Its track and its cutout, which read the recording again."""
        try:
            if (
                "--tracks" in self._numbers
                or self._arguments.follow
                or self._is_curved(signal, track)
            ):
                track = reader.fine_track(signal, track)
            if self._folder:
                self._folder.write(reader, signal, track, warn)
        except RuntimeError as error:
            warn(
                f"signal {signal.id} cannot be read again from {self._recording.name}: {error}"
            )
        except OSError as error:
            self._folder = None
            self._fail(error)
        if self._arguments.plot:
            self._tracks[signal.id] = track
        if tracks := self._numbers.get("--tracks"):
            tracks.write((signal.id, *point) for point in track.tolist())

    def end(self, scan: Scan) -> None:
        """What is quick comes first, should a kill follow. Standard output can wait longest."""
        most = self._arguments.max_signals
        most = LISTED_SIGNALS if most is None else most
        counted = self._signals if self._arguments.channels is not None else []
        channels = channels_of(counted, scan.parts, scan.coverage, self._recording.is_real)

        def write_totals(to_standard_output: bool) -> None:
            for flag, out in self._numbers.items():
                if flag != "--tracks" and (self._paths[flag] == "-") == to_standard_output:
                    out.write((scan.spectrum() if flag == "--spectrum" else channels).tolist())

        write_totals(to_standard_output=False)
        try:
            if self._annotator:
                with self._attempt():
                    self._annotator.write(self._signals, scan.coverage)
            if scan.waterfall:
                from ..recordings import plot

                with self._attempt():
                    listed = strongest(self._signals, most)
                    figure = plot.draw(
                        self._recording, scan.coverage, scan.waterfall, listed, self._tracks
                    )
                    plot.save(figure, self._arguments.plot)
        finally:
            write_totals(to_standard_output=True)
            has_rate = self._recording.sample_rate is not None
            if self._lists_signals:
                self._table.write(
                    signal_table(self._signals, most, scan.coverage, has_rate) + "\n"
                )
            if self._lists_channels:
                self._table.write(channel_table(channels, scan.coverage, has_rate) + "\n")
            if self._has_table:
                names_plan = self._arguments.per_chunk
                coverage = scan.chunk_coverage if names_plan else scan.coverage
                self._table.write(f"\n{limits(coverage, self._recording, names_plan)}\n")

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self._fail(error)
