# SPDX-License-Identifier: GPL-3.0-or-later
"""A .sigmf-meta file, checked as far as it is used."""

from __future__ import annotations

import io
import json
import math
import os
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from .files import require_file

META_ENDING = ".sigmf-meta"
DATA_ENDING = ".sigmf-data"
OWN_EXTENSION = {"name": "sparsefft", "version": "1.0.0", "optional": True}
MAX_METADATA_BYTES = 64 << 20
# Of what is parsed at once. A parsed value takes up to 25 times its text, so the size alone
# does not bound the memory. A file of real annotations meets the limit on its size first.
_MOST_PARSED_BYTES = 16 << 20
_MOST_CONTAINERS = 1 << 18
_MOST_VALUES = 1 << 20
# The logger and `sigmf` end a file with an annotation on each line. Those can be parsed one
# at a time, so there may be more of them.
_OWN_OPENING, _OWN_ENDING = b',\n  "annotations": [\n', b"\n  ]\n}\n"
_OWN_FIRST_LINE = re.compile(rb" {4}\{.*\},?\n")
_MOST_LINES = 1 << 19

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Literal:
    """A number that no float holds, kept as the JSON to write for it."""

    text: str

    def __repr__(self) -> str:
        return self.text


def _number(text: str) -> float | _Literal:
    return value if math.isfinite(value := float(text)) else _Literal(text)


def _constant(text: str) -> _Literal | float:
    """Python writes these, though JSON lacks them."""
    return math.nan if text == "NaN" else _Literal(text.replace("Infinity", "1e999"))


def excess_of(content: bytes) -> str:
    """Which limit the metadata is beyond, if any."""
    if len(content) > MAX_METADATA_BYTES:
        return f"is over {MAX_METADATA_BYTES >> 20} MiB"
    return _excess_at_once(_split(content)[0])


def _split(content: bytes) -> tuple[bytes, bytes]:
    """What to parse at once, and the lines of annotations that would make it too much."""
    if _excess_at_once(content) and content.endswith(_OWN_ENDING):
        head, _, lines = content.partition(_OWN_OPENING)
        if _OWN_FIRST_LINE.match(lines) and lines.count(b"\n") <= _MOST_LINES:
            return head + b"}", lines.removesuffix(_OWN_ENDING)
    return content, b""


def _parsed(path: Path, content: bytes) -> Any:
    if excess := _excess_at_once(content):
        raise ValueError(_too_much(path, excess))
    try:
        return json.loads(content, parse_float=_number, parse_constant=_constant)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from error


def _too_much(path: Path, excess: str) -> str:
    return f"{path} {excess}, the most read: use a copy without its annotations"


def _excess_at_once(content: bytes) -> str:
    if len(content) > _MOST_PARSED_BYTES:
        return f"is over {_MOST_PARSED_BYTES >> 20} MiB"
    if content.count(b"{") + content.count(b"[") > _MOST_CONTAINERS:
        return f"has over {_MOST_CONTAINERS:,} objects and arrays"
    if content.count(b",") > _MOST_VALUES:
        return f"has over {_MOST_VALUES:,} values"
    return ""


def beside(path: Path, ending: str) -> Path:
    """The other file of a pair, whose ending is in capitals if this one's is."""
    shouts = path.suffix in (META_ENDING.upper(), DATA_ENDING.upper())
    return path.with_suffix(ending.upper() if shouts else ending)


class Metadata:
    def __init__(self, path: Path, document: Any, lines: bytes = b"") -> None:
        """`lines` are annotations that `document` lacks."""
        self.path = path
        self._lines = lines
        self.document = document
        if not isinstance(document, dict) or not isinstance(document.get("global"), dict):
            raise ValueError(f"{path} is not SigMF metadata: it has no global object")
        self.global_fields: Fields = document["global"]

    @classmethod
    def read(cls, path: Path) -> Metadata:
        require_file(path)
        with path.open("rb") as file:
            return cls.parse(path, file.read(min(path.stat().st_size, MAX_METADATA_BYTES + 1)))

    @classmethod
    def parse(cls, path: Path, content: bytes) -> Metadata:
        if len(content) > MAX_METADATA_BYTES:
            raise ValueError(_too_much(path, excess_of(content)))
        head, lines = _split(content)
        return cls(path, _parsed(path, head), lines)

    def take_annotations(self) -> Iterator[Fields]:
        """They leave the document at once."""
        parsed = self.objects(self.document, "annotations")
        self.document.pop("annotations", None)
        lines, self._lines = self._lines, b""
        return chain(parsed, self._annotations_in(lines))

    def _annotations_in(self, lines: bytes) -> Iterator[Fields]:
        for line in io.BytesIO(lines):
            annotation = _parsed(self.path, line.rstrip(b",\n"))
            if not isinstance(annotation, dict):
                raise self.refusal("an annotation", annotation, "an object")
            yield annotation

    def as_json(self, fields: Fields, indent: int | None = None) -> bytes:
        """Valid JSON of the document or a part of it."""
        mark = os.urandom(8).hex()
        encoder = json.JSONEncoder(
            ensure_ascii=False,
            allow_nan=False,
            indent=indent,
            default=lambda literal: mark + literal.text + mark,
        )
        content = bytearray()
        try:
            # Deep nesting would indent a small document out of all proportion.
            for piece in encoder.iterencode(fields) if indent else [encoder.encode(fields)]:
                unquoted = piece.replace(f'"{mark}', "").replace(f'{mark}"', "")
                content += unquoted.encode(errors="backslashreplace")
                if len(content) > MAX_METADATA_BYTES:
                    raise RecursionError
        except ValueError:
            raise ValueError(f"{self.path} holds NaN, which JSON lacks: replace it") from None
        except RecursionError:
            raise ValueError(f"{self.path} is too large or too deep to be written") from None
        return bytes(content)

    def refusal(self, key: str, value: Any, allowed: str) -> ValueError:
        return ValueError(f"{key} ({reprlib.repr(value)}) in {self.path} must be {allowed}")

    def objects(self, fields: Fields, key: str) -> list[Fields]:
        items = [] if fields.get(key) is None else fields[key]
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.refusal(key, items, "an array of objects")
        return items

    def number(self, fields: Fields, key: str, above: float = -math.inf) -> float | None:
        """SigMF allows rates and frequencies up to 1e12."""
        if (value := fields.get(key)) is None:
            return None
        if type(value) not in (int, float) or not (value > above and abs(value) <= 1e12):
            lower = f"above {above}" if math.isfinite(above) else "from -1e12"
            raise self.refusal(key, value, f"a number {lower} and up to 1e12")
        return float(value)

    def count(self, fields: Fields, key: str, default: int = 0) -> int:
        if (value := fields.get(key)) is None:
            return default
        if type(value) not in (int, float) or not 0 <= value < 1 << 63 or value % 1:
            raise self.refusal(key, value, "a whole number from 0 to 2^63 - 1")
        return int(value)

    def capture_starts(self, captures: list[Fields]) -> list[int]:
        """From the data file's first sample."""
        starts = [self.count(capture, "core:sample_start") for capture in captures]
        for earlier, later in pairwise(starts):
            if later < earlier:
                raise self.refusal(
                    "core:sample_start", later, f"in order: it follows {earlier}"
                )
        # Indices count from core:offset, though some writers start the captures at 0.
        offset = self.count(self.global_fields, "core:offset")
        return [start - offset for start in starts] if starts[0] >= offset else starts

    def data_path(self) -> Path:
        if (name := self.global_fields.get("core:dataset")) is None:
            return beside(self.path, DATA_ENDING)
        if not isinstance(name, str) or name in ("", ".", "..") or set(name) & {"/", "\0"}:
            raise self.refusal("core:dataset", name, "the name of a file in the same folder")
        return self.path.with_name(name)
