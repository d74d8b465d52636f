# SPDX-License-Identifier: GPL-3.0-or-later
"""`--extract`: a SigMF recording of each transmission."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ..recordings import Recording
from ..recordings.cutouts import Cutout, SignalReader
from ..recordings.files import errors_naming, require_writable
from ..recordings.rows import Signal, Track
from ..recordings.sigmf_metadata import DATA_ENDING, META_ENDING, OWN_EXTENSION, Fields
from ..recordings.wording import printable, utc_text
from ..sparsefft_python import sigmf_document
from .messages import WrongCall

_GENERATOR = "gr-sparsefft"


class CutoutFolder:
    """Refuses at once a folder that could not be written, and never replaces a file."""

    def __init__(self, folder: str, recording: Recording, follow: bool) -> None:
        if folder in ("", "-"):
            raise WrongCall("--extract needs the name of a folder")
        if recording.sample_rate is None:
            raise WrongCall("--extract needs --sample-rate, since SigMF is in Hz")
        self.path, self._recording, self._follow = Path(folder), recording, follow
        if not os.path.lexists(self.path):
            require_writable(self.path, is_replaced=False)
        elif not self.path.is_dir():
            raise WrongCall(f"--extract ({folder}) is not a folder")
        elif not os.access(self.path, os.W_OK | os.X_OK):
            raise ValueError(f"{folder} cannot be written: it is read-only")
        elif earlier := min(self.path.glob("signal-*.sigmf-*"), default=None):
            raise WrongCall(
                f"--extract ({folder}) already holds {earlier.name}: name another folder, "
                "or remove the earlier cutouts"
            )

    def begin(self) -> None:
        self.path.mkdir(exist_ok=True)

    def write(
        self, reader: SignalReader, signal: Signal, track: Track, warn: Callable[[str], None]
    ) -> None:
        if signal.artefact:
            return
        cutout = reader.cut_out(signal, track if self._follow else None)
        if cutout is None:
            warn(f"signal {signal.id} has left the pipe, and is not extracted")
            return
        name = self.path / f"signal-{signal.id:06}"
        # The metadata comes last, so that a pair which has it is whole even after a kill.
        with ExitStack() as undo:
            for ending, content in (
                (DATA_ENDING, cutout.samples.astype("<c8", copy=False).data),
                (META_ENDING, self._metadata(signal, cutout)),
            ):
                path = name.with_suffix(ending)
                with errors_naming(path), path.open("xb") as file:
                    undo.callback(path.unlink, missing_ok=True)
                    file.write(content)
            undo.pop_all()
        if cutout.is_cut_short:
            seconds = len(cutout.samples) / cutout.sample_rate
            warn(f"{name} is cut short: it holds {seconds:.4g} s of {signal.duration:.4g} s")

    def _metadata(self, signal: Signal, cutout: Cutout) -> bytes:
        source = self._recording.path.name if self._recording.path else self._recording.name
        fields = {
            "core:datatype": "cf32_le",
            "core:version": "1.2.0",
            "core:sample_rate": cutout.sample_rate,
            "core:description": f"Signal {signal.id} of {printable(source)}",
            "core:recorder": _GENERATOR,
            "core:extensions": [OWN_EXTENSION],
            "sparsefft:start": cutout.start,
            "sparsefft:followed": self._follow,
            "sparsefft:cut_short": cutout.is_cut_short,
        }
        lead = signal.start - cutout.start
        capture: Fields = {"core:sample_start": 0, "core:frequency": cutout.center_freq}
        if time := utc_text(signal.utc_seconds - lead):
            capture["core:datetime"] = time

        first, end = (
            min(max(round(seconds * cutout.sample_rate), 0), len(cutout.samples))
            for seconds in (lead, lead + signal.duration)
        )
        placed = signal._replace(sample_start=first, sample_count=end - first)
        if self._follow:
            half = signal.bandwidth / 2
            placed = placed._replace(low=signal.frequency - half, high=signal.frequency + half)
        others = json.dumps({"global": fields, "captures": [capture]}, indent=2).encode()
        return sigmf_document(others, [], [placed], _GENERATOR)
