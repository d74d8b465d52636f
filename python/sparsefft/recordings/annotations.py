# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides which SigMF metadata gets the signals as annotations, and what stays in it."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from pathlib import Path

from ..sparsefft_python import sigmf_document
from .coverage import Coverage
from .errors import OptionError
from .files import is_same_file, replace_file, require_writable
from .formats import SIGMF_FORMATS, sigmf_datatype
from .recording import Recording
from .rows import Signal
from .sigmf_metadata import MAX_METADATA_BYTES, META_ENDING, Fields, Metadata, beside
from .wording import utc_text

_GENERATOR = "gr-sparsefft"
# As this release and earlier ones word them.
_LABEL = re.compile(r"signal \d+")
_COMMENT = re.compile(
    r"\S+ dBFS(, drift \S+ Hz/s)?(, SNR \S+ dB)?(, artefact (dc|image|overload))?"
)
_KEYS = 7


def _as_json(fields: Fields, indent: int | None = None) -> bytes:
    return json.dumps(fields, indent=indent, ensure_ascii=False).encode(
        errors="backslashreplace"
    )


class Annotator:
    """Refuses at once what could not be written in the end."""

    def __init__(self, recording: Recording, path: Path | None) -> None:
        self._recording = recording
        if recording.sample_rate is None:
            raise OptionError("`sigmf` needs `sample_rate`, since annotations are in Hz")
        self._rate = recording.sample_rate
        self._samples = recording.path if recording.path and recording.path.is_file() else None
        path = path or recording.layout.metadata_path
        if path is None:
            if self._samples is None:
                raise OptionError(
                    f"for a pipe, `sigmf` needs a path that ends in {META_ENDING}"
                )
            path = beside(self._samples, META_ENDING)
        if path.suffix.lower() != META_ENDING:
            raise OptionError(f"`sigmf` ({path}) must end in {META_ENDING}")
        if self._samples and is_same_file(path, self._samples):
            raise OptionError(f"`sigmf` ({path}) would overwrite the recording")
        self.path = path
        self._generator = ", ".join(filter(None, [_GENERATOR, recording.channel_text]))
        require_writable(path, is_replaced=True)
        self._annotated([], range(0))

    def write(self, signals: list[Signal], coverage: Coverage) -> None:
        """Reads the file anew, since it may have been edited during the scan."""
        content = self._annotated(signals, range(coverage.sample_start, coverage.sample_end))
        if len(content) > MAX_METADATA_BYTES:
            raise ValueError(
                f"{self.path} would pass {MAX_METADATA_BYTES >> 20} MiB, and is left as it was"
            )
        replace_file(self.path, content)

    def _annotated(self, signals: list[Signal], scanned: range) -> bytes:
        metadata = self._metadata()
        metadata.global_fields.setdefault(
            "core:sample_rate", self._recording.as_stated(self._rate)
        )
        metadata.document.setdefault("captures", [])
        offset = metadata.count(metadata.global_fields, "core:offset")

        def start_of(annotation: Fields) -> int:
            return metadata.count(annotation, "core:sample_start")

        # An earlier run's give way, unless they were edited or reach beyond this scan.
        kept = [
            (start_of(annotation), _as_json(annotation))
            for annotation in metadata.objects(metadata.document, "annotations")
            if not (
                self._is_own(annotation)
                and (first := start_of(annotation) - offset) in scanned
                and first + metadata.count(annotation, "core:sample_count") <= scanned.stop
            )
        ]
        metadata.document.pop("annotations", None)
        added = self._as_stated(signals, metadata, offset)
        return sigmf_document(_as_json(metadata.document, 2), kept, added, self._generator)

    def _is_own(self, annotation: Fields) -> bool:
        return bool(
            annotation.get("core:generator") == self._generator
            and len(annotation) == _KEYS
            and _LABEL.fullmatch(str(annotation.get("core:label")))
            and _COMMENT.fullmatch(str(annotation.get("core:comment")))
        )

    def _metadata(self) -> Metadata:
        own = self._recording.layout.metadata_path
        if self.path.exists():
            metadata = Metadata.read(self.path)
            described = metadata.data_path()
            if (
                self._samples
                and described.exists()
                and not is_same_file(described, self._samples)
            ):
                raise OptionError(
                    f"{self.path} describes {described}: give `sigmf` another path"
                )
            return metadata
        metadata = Metadata(
            self.path, Metadata.read(own).document if own else self._description()
        )
        if self._samples and metadata.data_path().name != self._samples.name:
            metadata.global_fields["core:dataset"] = self._samples.name
        return metadata

    def _description(self) -> Fields:
        """New metadata for a WAV file, a raw file or a pipe."""
        recording, layout = self._recording, self._recording.layout
        stored = layout.sample_format
        is_pair = recording.wanted_parts == (0, 1) and layout.channels * stored.parts == 2
        datatype = sigmf_datatype(stored.part_type, is_pair, stored.big_endian)
        if layout.is_compressed or datatype not in SIGMF_FORMATS:
            raise OptionError(f"SigMF has no type for {stored.name}: `csv` lists the signals")
        fields: Fields = {"core:datatype": datatype, "core:version": "1.2.0"}
        if layout.channels > 1 and not is_pair:
            fields["core:num_channels"] = layout.channels

        capture: Fields = {"core:sample_start": 0}
        if "center_freq" in recording.origins:
            capture["core:frequency"] = recording.as_stated(recording.captures[0].center_freq)
        if (start := recording.captures[0].utc_seconds) is not None:
            capture["core:datetime"] = utc_text(start)
        if layout.is_wav and self._samples:
            ((first_byte, count),) = layout.stretches[0].runs
            capture["core:header_bytes"] = first_byte
            end_byte = first_byte + count * layout.stride_bytes
            if trailing_bytes := self._samples.stat().st_size - end_byte:
                fields["core:trailing_bytes"] = trailing_bytes
        return {"global": fields, "captures": [capture], "annotations": []}

    def _as_stated(
        self, signals: list[Signal], metadata: Metadata, offset: int
    ) -> list[Signal]:
        """Edges are in the metadata's own terms, so that a viewer draws them on the signal."""
        recording = self._recording
        rate = (
            metadata.number(metadata.global_fields, "core:sample_rate", above=0) or self._rate
        )
        scale = rate / self._rate * (-1 if recording.conjugate else 1)
        stated = metadata.objects(metadata.document, "captures") or [{}]
        stated_starts = metadata.capture_starts(stated)
        stated_centres = [metadata.number(one, "core:frequency") or 0 for one in stated]
        used_starts = [capture.start for capture in recording.captures]

        moved = []
        for signal in signals:
            used = recording.captures[bisect_right(used_starts, signal.sample_start) - 1]
            centre = stated_centres[
                max(0, bisect_right(stated_starts, signal.sample_start) - 1)
            ]
            low, high = sorted(
                centre + scale * (edge - used.center_freq) for edge in (signal.low, signal.high)
            )
            moved.append(
                signal._replace(low=low, high=high, sample_start=offset + signal.sample_start)
            )
        return moved
