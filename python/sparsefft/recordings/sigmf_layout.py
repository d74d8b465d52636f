# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a SigMF recording has its samples, and how they were tuned."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from .formats import SIGMF_FORMATS, SampleFormat
from .layout import MAX_CHANNELS, SAMPLE_RATE_FLOOR, Layout, Stretch
from .sigmf_metadata import Fields, Metadata

# Times are often written to the millisecond, so a smaller jump shows no gap.
_SHORTEST_GAP_S = 2e-3
# SigMF has one rate for all captures. These extensions give each its own.
_CAPTURE_RATES = ("sparsefft:sample_rate", "sdrangel:sample_rate")
_READ_EXTENSIONS = ("sparsefft", "sdrangel")
_ZONELESS = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):([0-6]\d(?:\.\d+)?)", re.ASCII | re.IGNORECASE
)
_DATETIME = re.compile(_ZONELESS.pattern + r"(?:Z|([+-]\d\d):?(\d\d)?)?", _ZONELESS.flags)


@dataclass(frozen=True, slots=True)
class _Segment:
    start: int
    header_bytes: int
    # How many samples of the original stream the file lacks before this one.
    lost: int
    center_freq: float | None
    utc_seconds: float | None
    sample_rate: float | None


def sigmf_layout(
    metadata: Metadata, path: Path, file_bytes: int, given_format: SampleFormat | None
) -> Layout:
    fields = metadata.global_fields
    layout = Layout(
        given_format or _sample_format(metadata),
        origin="the SigMF metadata",
        channels=metadata.count(fields, "core:num_channels", default=1),
        sample_rate=capture_rate(metadata, {}),
        metadata_path=metadata.path,
    )
    if not 1 <= layout.channels <= MAX_CHANNELS:
        raise metadata.refusal("core:num_channels", layout.channels, f"1 to {MAX_CHANNELS}")
    extensions = fields.get("core:extensions")
    for extension in extensions if isinstance(extensions, list) else []:
        if (
            isinstance(extension, dict)
            and extension.get("optional") is False
            and extension.get("name") not in _READ_EXTENSIONS
        ):
            layout.warnings.append(
                f"{metadata.path} requires an extension that is not read here: "
                f"{extension.get('name')!r:.60}"
            )
            break
    end_byte = file_bytes - metadata.count(fields, "core:trailing_bytes")
    _add_stretches(layout, _segments(metadata, layout.warnings), path, end_byte)
    if layout.stretches:
        layout.sample_rate = layout.stretches[0].sample_rate
    return layout


def capture_rate(metadata: Metadata, capture: Fields) -> float | None:
    places = [(capture, key) for key in _CAPTURE_RATES]
    places.append((metadata.global_fields, "core:sample_rate"))
    rates = (metadata.number(fields, key, above=SAMPLE_RATE_FLOOR) for fields, key in places)
    return next(filter(None, rates), None)


def _sample_format(metadata: Metadata) -> SampleFormat:
    datatype = metadata.global_fields.get("core:datatype")
    # Writers do add a byte order to bytes, and the schema lets them.
    name = re.sub(r"8_[lb]e$", "8", datatype) if isinstance(datatype, str) else ""
    # The schema also allows none. Every recorder of today is little-endian.
    if f"{name}_le" in SIGMF_FORMATS:
        name += "_le"
    if name not in SIGMF_FORMATS:
        raise metadata.refusal(
            "core:datatype",
            datatype,
            "c or r, then i8 or u8, or else f32, f64, i16, i32, u16 or u32 with _le or _be, "
            "as in cf32_le",
        )
    # SDRangel puts 24 bits in the 32, whatever its sdrangel:rx_bits says.
    if name.startswith("ci32") and "sdrangel:rx_bits" in metadata.global_fields:
        return replace(SIGMF_FORMATS[name], name=f"24-bit {name}", own_full_scale=2**23)
    return SIGMF_FORMATS[name]


def _segments(metadata: Metadata, warnings: list[str]) -> list[_Segment]:
    captures = metadata.objects(metadata.document, "captures") or [{}]
    starts = metadata.capture_starts(captures)
    segments = [
        _Segment(
            start,
            metadata.count(capture, "core:header_bytes"),
            _lost_samples(metadata, capture),
            metadata.number(capture, "core:frequency"),
            _utc_seconds(capture),
            capture_rate(metadata, capture),
        )
        for start, capture in zip(starts, captures, strict=True)
    ]
    pairs = zip(captures, segments, strict=True)
    if any(given.get("core:datetime") and read.utc_seconds is None for given, read in pairs):
        warnings.append(f"a core:datetime in {metadata.path} is not ISO 8601, and is ignored")
    times = (one.get("core:datetime") for one in captures)
    if any(isinstance(time, str) and _ZONELESS.fullmatch(time) for time in times):
        warnings.append(
            f"a core:datetime in {metadata.path} names no zone, and is taken as UTC: "
            "if it is local, add its offset, as in +01:00"
        )
    if len({segment.center_freq is None for segment in segments}) > 1:
        warnings.append(f"only some captures in {metadata.path} have a core:frequency")
    if (first := segments[0]).start > 0:
        segments.insert(0, replace(first, start=0, header_bytes=0, utc_seconds=None))
    return segments


def _lost_samples(metadata: Metadata, capture: Fields) -> int:
    start = metadata.count(capture, "core:sample_start")
    return metadata.count(capture, "core:global_index", default=start) - start


def _utc_seconds(capture: Fields) -> float | None:
    text = capture.get("core:datetime")
    if not isinstance(text, str) or not (match := _DATETIME.fullmatch(text)):
        return None
    # datetime takes neither leap seconds nor, before Python 3.11, nanoseconds.
    day, minute, seconds, hours, minutes = match.groups()
    try:
        moment = datetime.fromisoformat(f"{day}T{minute}{hours or '+00'}:{minutes or '00'}")
        return moment.astimezone(timezone.utc).timestamp() + float(seconds)
    except (ValueError, OverflowError):
        return None


def _add_stretches(layout: Layout, segments: list[_Segment], path: Path, end_byte: int) -> None:
    """Segments that only put a header between the samples make one stretch."""
    header_bytes = 0
    opener: _Segment | None = None
    for segment, following in zip(segments, [*segments[1:], None], strict=True):
        header_bytes += segment.header_bytes
        first_byte = header_bytes + segment.start * layout.stride_bytes
        count = following.start - segment.start if following else 0
        is_cut = first_byte + count * layout.stride_bytes > end_byte
        if is_cut or not following:
            _, count = layout.last_run(path, first_byte, end_byte)
        if count:
            if opener is None or not _continues(opener, segment):
                opener = segment
                layout.stretches.append(
                    Stretch([], segment.center_freq, segment.utc_seconds, segment.sample_rate)
                )
            layout.stretches[-1].runs.append((first_byte, count))
        if is_cut:
            layout.warnings.append(
                f"{path} is truncated: it ends before its last capture, "
                f"at sample {segments[-1].start:,}"
            )
            return


def _continues(opener: _Segment, segment: _Segment) -> bool:
    sample_rate = opener.sample_rate
    if segment.sample_rate != sample_rate:
        return False
    if (segment.center_freq, segment.lost) != (opener.center_freq, opener.lost):
        return False
    if segment.utc_seconds is None:
        return True
    if opener.utc_seconds is None or sample_rate is None:
        return False
    due = opener.utc_seconds + (segment.start - opener.start) / sample_rate
    return abs(segment.utc_seconds - due) < _SHORTEST_GAP_S
