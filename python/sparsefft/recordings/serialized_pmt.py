# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio's serialized dictionaries, read without GNU Radio, which need not be installed."""

from __future__ import annotations

import io
import struct
from typing import Any

_CONSTANTS = {0x00: True, 0x01: False, 0x06: None}
_NUMBERS = {0x03: ">i", 0x04: ">d", 0x0B: ">Q", 0x0D: ">q"}
_SYMBOL, _COMPLEX, _PAIR, _VECTOR, _DICT, _UNIFORM_VECTOR, _TUPLE = 2, 5, 7, 8, 9, 10, 12
# Of an element of a uniform vector, from u8 to c64.
_ELEMENT_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)
_MOST_DEPTH = 32


def read_dictionary(content: bytes) -> dict[bytes, Any]:
    """Its entries under symbols, or ValueError. Pairs and vectors come as tuples."""
    try:
        entries = _value(io.BytesIO(content), 0) or ()
        return {key: value for key, value in entries[:-1] if isinstance(key, bytes)}
    except (struct.error, IndexError, TypeError) as error:
        raise ValueError("it is no PMT dictionary") from error


def _take(stream: io.BytesIO, layout: str) -> Any:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]


def _value(stream: io.BytesIO, depth: int, code: int | None = None) -> Any:
    """What has no bearing on samples, such as a uniform vector, comes as None."""
    code = _take(stream, "B") if code is None else code
    if depth > _MOST_DEPTH:
        raise ValueError("it is nested too deeply")
    if code in _CONSTANTS:
        return _CONSTANTS[code]
    if code in _NUMBERS:
        return _take(stream, _NUMBERS[code])
    if code == _SYMBOL:
        return stream.read(_take(stream, ">H"))
    if code in (_VECTOR, _TUPLE):
        return tuple(_value(stream, depth + 1) for _ in range(_take(stream, ">I")))
    if code in (_PAIR, _DICT):
        return _chain(stream, depth, code)
    if code == _COMPLEX:
        return complex(_take(stream, ">d"), _take(stream, ">d"))
    if code == _UNIFORM_VECTOR:
        size = _ELEMENT_BYTES[_take(stream, "B") & 0x7F] * _take(stream, ">I")
        stream.seek(_take(stream, "B") + size, io.SEEK_CUR)
        return None
    raise ValueError(f"it has a PMT of the unknown type {code}")


def _chain(stream: io.BytesIO, depth: int, code: int) -> tuple[Any, ...]:
    """The first of each linked pair, and then what the last one links to."""
    items = []
    while code in (_PAIR, _DICT):
        items.append(_value(stream, depth + 1))
        code = _take(stream, "B")
    last = _value(stream, depth + 1, code)
    # An entry whose value is a list or a dictionary is still a key and one value.
    if depth == 1 and len(items) > 1:
        return items[0], (*items[1:], last)
    return *items, last
