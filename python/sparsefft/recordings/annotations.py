# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides which SigMF metadata gets the signals as annotations, and what stays in it."""

from __future__ import annotations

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
from .sigmf_layout import capture_rate
from .sigmf_metadata import META_ENDING, OWN_EXTENSION, Fields, Metadata, beside, excess_of
from .wording import utc_text

_GENERATOR = "gr-sparsefft"
# As this release and earlier ones word them.
_LABEL = re.compile(r"signal \d+")
_COMMENT = re.compile(
    r"\S+ dBFS(, drift \S+ Hz/s)?(, SNR \S+ dB)?(, artefact (dc|image|overload))?"
)
_KEYS = 7


class Annotator:
    """Refuses at once what could not be written in the end."""

    def __init__(self, recording: Recording, path: Path | None) -> None:
        self._recording = recording
        if recording.sample_rate is None:
            raise OptionError("`sigmf` needs `sample_rate`, since annotations are in Hz")
        self._rate = recording.sample_rate
        self._samples = recording.path if recording.path and recording.path.is_file() else None
        if recording.layout.is_packed:
            raise OptionError(
                f"`sigmf` cannot describe samples within {recording.name}: unpack it first"
            )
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
        self._lacks_samples = False
        self._generator = ", ".join(filter(None, [_GENERATOR, recording.channel_text]))
        require_writable(path, is_replaced=True)
        if excess := excess_of(self._annotated([], range(0))):
            raise ValueError(f"{path} cannot be written: even without the signals, it {excess}")
        if self._lacks_samples:
            recording.warnings.append(
                f"SigMF looks for the samples in the folder of {path}, so that opens only "
                f"once {self._samples} is beside it, or a link to it is"
            )

    def write(self, signals: list[Signal], coverage: Coverage) -> None:
        """Reads the file anew, since it may have been edited during the scan."""
        content = self._annotated(signals, range(coverage.sample_start, coverage.sample_end))
        if excess := excess_of(content):
            raise ValueError(f"{self.path} is left as it was: with the signals, it {excess}")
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
        annotations = metadata.take_annotations()
        kept = (
            (start_of(annotation), metadata.as_json(annotation))
            for annotation in annotations
            if not (
                self._is_own(annotation)
                and (first := start_of(annotation) - offset) in scanned
                and first + metadata.count(annotation, "core:sample_count") <= scanned.stop
            )
        )
        added = self._as_stated(signals, metadata, offset)
        return sigmf_document(
            metadata.as_json(metadata.document, 2), kept, added, self._generator
        )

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
        else:
            metadata = Metadata.read(own) if own else Metadata(self.path, self._description())
            metadata.path = self.path
            if self._samples and metadata.data_path().name != self._samples.name:
                metadata.global_fields["core:dataset"] = self._samples.name
        described = metadata.data_path()
        if self._samples and described.exists() and not is_same_file(described, self._samples):
            raise OptionError(f"{self.path} describes {described}: give `sigmf` another path")
        self._lacks_samples = bool(self._samples) and not described.exists()
        return metadata

    def _description(self) -> Fields:
        """New metadata for samples that have none."""
        recording, layout = self._recording, self._recording.layout
        stored = layout.sample_format
        is_pair = recording.wanted_parts == (0, 1) and layout.channels * stored.parts == 2
        datatype = sigmf_datatype(stored.part_type, is_pair, stored.big_endian)
        # An unsigned type's zero may be half a code off, but no level may change.
        usual = SIGMF_FORMATS.get(datatype)
        if layout.is_compressed or not usual or abs(usual.full_scale - stored.full_scale) > 1:
            raise OptionError(f"SigMF has no type for {stored.name}: `csv` lists the signals")
        fields: Fields = {"core:datatype": datatype, "core:version": "1.2.0"}
        if layout.channels > 1 and not is_pair:
            fields["core:num_channels"] = layout.channels

        captures: list[Fields] = []
        has_several_rates = any(one.relative_rate != 1 for one in recording.captures)
        end_byte = 0
        for used, stretch in zip(recording.captures, layout.stretches, strict=True):
            tuning: Fields = {}
            if "center_freq" in recording.origins:
                tuning["core:frequency"] = recording.as_stated(used.center_freq)
            if has_several_rates:
                tuning["sparsefft:sample_rate"] = stretch.sample_rate
            start = used.start
            # SigMF skips bytes only before a capture.
            for first_byte, count in stretch.runs or [(0, 0)]:
                capture: Fields = {"core:sample_start": start} | tuning
                if start == used.start and used.utc_seconds is not None:
                    capture["core:datetime"] = utc_text(used.utc_seconds)
                if first_byte > end_byte:
                    capture["core:header_bytes"] = first_byte - end_byte
                if start == used.start or first_byte > end_byte:
                    captures.append(capture)
                start, end_byte = start + count, first_byte + count * layout.stride_bytes
        if has_several_rates:
            fields["core:extensions"] = [OWN_EXTENSION]
        if layout.origin and self._samples and self._samples.stat().st_size > end_byte:
            fields["core:trailing_bytes"] = self._samples.stat().st_size - end_byte
        return {"global": fields, "captures": captures, "annotations": []}

    def _as_stated(
        self, signals: list[Signal], metadata: Metadata, offset: int
    ) -> list[Signal]:
        """Edges are in the metadata's own terms, so that a viewer draws them on the signal."""
        recording = self._recording
        stated = metadata.objects(metadata.document, "captures") or [{}]
        stated_starts = metadata.capture_starts(stated)
        stated_centres = [metadata.number(one, "core:frequency") or 0 for one in stated]
        stated_rates = [capture_rate(metadata, one) or self._rate for one in stated]
        used_starts = [capture.start for capture in recording.captures]

        moved = []
        for signal in signals:
            used = recording.captures[bisect_right(used_starts, signal.sample_start) - 1]
            index = max(0, bisect_right(stated_starts, signal.sample_start) - 1)
            centre = stated_centres[index]
            scale = stated_rates[index] / (self._rate * used.relative_rate)
            scale *= -1 if recording.conjugate else 1
            low, high = sorted(
                centre + scale * (edge - used.center_freq) for edge in (signal.low, signal.high)
            )
            moved.append(
                signal._replace(low=low, high=high, sample_start=offset + signal.sample_start)
            )
        return moved
